/* QR codes, so that a phone is set up without typing. */
#pragma once
#include "daemon/net/server.h"

/* The query's `text` as an SVG image. */
void md_send_qr(md_connection *connection);
/* Appends lines for a terminal; false if the text is too long. */
bool md_qr_add_lines(md_buffer *out, const char *text);
