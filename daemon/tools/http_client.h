/* One GET request, which the caller waits for. */
#pragma once
#include "proto/memory.h"

typedef struct {
    const char *address; /* numeric */
    int port;
    const char *path;
    const char *origin; /* for the Origin header, or nullptr */
} md_http_get;

/* Appends the body, and returns the HTTP status, or 0 if there was no answer within a few seconds. */
int md_http_fetch(md_http_get request, md_buffer *body);
