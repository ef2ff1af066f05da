/* What every target needs. */
#pragma once
#include "config/config.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* A broken promise ends the run as a crash does, so that libFuzzer keeps the input. */
#define REQUIRE(condition, ...) ((condition) ? (void)0 : fuzz_fail(__FILE__, __LINE__, __VA_ARGS__))
[[noreturn, gnu::format(printf, 3, 4)]] void fuzz_fail(const char *file, int line, const char *format, ...);

/* Writes a file in the process's scratch folder, and returns its path, which lasts until the next call. */
const char *fuzz_write(const char *name, const void *bytes, size_t size);
/* Configuration from this settings file, with the scratch folder for its state and nothing saved in it. */
md_config *fuzz_config(const void *file, size_t size);
bool fuzz_is_scratch(const char *path);

/* The linker sends the daemon's calls of `name` to the function that this declares. */
#define STAND_IN(name) typeof(name) stand_in_##name __asm__("__wrap_" #name)
