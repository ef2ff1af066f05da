#include "daemon/api/qr.h"
#include "daemon/net/http.h"
#include <qrencode.h>

constexpr int QUIET_MODULES = 4;
constexpr size_t LONGEST_TEXT = 300;

static QRcode *encode(const char *text) {
    return text && strlen(text) <= LONGEST_TEXT ? QRcode_encodeString8bit(text, 0, QR_ECLEVEL_M) : nullptr;
}

/* x and y count from the corner of the quiet border. */
static bool is_dark(const QRcode *code, int x, int y) {
    x -= QUIET_MODULES;
    y -= QUIET_MODULES;
    return x >= 0 && y >= 0 && x < code->width && y < code->width && code->data[y * code->width + x] & 1;
}

void md_send_qr(md_connection *connection) {
    QRcode *code = encode(md_query(connection, "text"));
    if (!code) {
        md_http_fail(connection, 400, "give ?text= with up to 300 bytes");
        return;
    }
    int size = code->width + 2 * QUIET_MODULES;
    md_buffer svg = {};
    md_buffer_printf(&svg,
                     "<svg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 %d %d' shape-rendering='crispEdges'>"
                     "<rect width='100%%' height='100%%' fill='#fff'/><path d='",
                     size, size);
    for (int y = 0; y < size; y++)
        for (int x = 0; x < size; x++)
            if (is_dark(code, x, y)) md_buffer_printf(&svg, "M%d %dh1v1h-1z", x, y);
    md_buffer_add_text(&svg, "'/></svg>");
    md_http_send(connection, (md_response){.type = "image/svg+xml"}, svg.data, svg.size);
    md_buffer_free(&svg);
    QRcode_free(code);
}

bool md_qr_add_lines(md_buffer *out, const char *text) {
    static const char *const halves[] = {" ", "▀", "▄", "█"};
    QRcode *code = encode(text);
    if (!code) return false;
    for (int y = 0, size = code->width + 2 * QUIET_MODULES; y < size; y += 2) {
        md_buffer_add_text(out, "\033[30;107m"); /* black on white, whatever the terminal's colours */
        for (int x = 0; x < size; x++)
            md_buffer_add_text(out, halves[is_dark(code, x, y) | is_dark(code, x, y + 1) << 1]);
        md_buffer_add_text(out, "\033[0m\n");
    }
    QRcode_free(code);
    return true;
}
