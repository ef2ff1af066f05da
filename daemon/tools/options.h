/* The values of the tools' own options. Each function leaves its result alone if `text` is nullptr. */
#pragma once
#include "proto/error.h"

[[nodiscard]] bool md_option_number(const char *name, const char *text, double low, double high, double *value,
                                    md_error *error);
[[nodiscard]] bool md_option_whole(const char *name, const char *text, int low, int high, int *value, md_error *error);
/* From 0 to 1, or a percentage. */
[[nodiscard]] bool md_option_share(const char *name, const char *text, double *value, md_error *error);
[[nodiscard]] bool md_option_choice(const char *name, const char *text, const char *const *choices, int count,
                                    int *index, md_error *error);
/* Logs the error, and returns the exit status. */
int md_exit_with(int status, const md_error *error);
