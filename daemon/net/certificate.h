/* The certificate for HTTPS, which browsers demand before they let a page read a phone's sensors. */
#pragma once
#include "daemon/net/access.h"

/* The new path of a file in the state folder that holds a key and a self-signed certificate, which are made if they
 * are missing, damaged or out of date. Returns nullptr on failure. */
char *md_certificate_ensure(md_access *access, md_error *error);
/* Whether two PEM files hold a certificate and its key. */
[[nodiscard]] bool md_certificate_check(const char *certificate, const char *key, md_error *error);
