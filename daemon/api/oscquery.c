#include "daemon/api/oscquery.h"
#include "daemon/net/http.h"

const md_socket_role md_oscquery_role = {};
md_oscquery *md_oscquery_new(md_bridge *) { return nullptr; }
void md_oscquery_free(md_oscquery *) {}
void md_oscquery_answer(md_connection *connection) { md_http_fail(connection, 501, "OSCQuery is not built yet"); }
void md_oscquery_offer(md_oscquery *, md_device *, const md_frame *) {}
void md_oscquery_forget(md_oscquery *, md_device *) {}
void md_oscquery_flush(md_oscquery *) {}
