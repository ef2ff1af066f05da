#include "daemon/tools/printer.h"
#include "daemon/system/log.h"
#include <errno.h>

constexpr size_t PIECE_BYTES = 128 * 1024;

bool md_printer_flush(md_printer *printer) {
    md_buffer *text = &printer->text;
    if (text->size && !printer->failure &&
        (fwrite(text->data, 1, text->size, printer->stream) < text->size || fflush(printer->stream)))
        printer->failure = errno;
    text->size = 0;
    return !printer->failure;
}

bool md_printer_pass(md_printer *printer) {
    return printer->text.size < PIECE_BYTES ? !printer->failure : md_printer_flush(printer);
}

bool md_printer_finish(md_printer *printer) {
    bool good = md_printer_flush(printer) || printer->failure == EPIPE || printer->failure == ECONNRESET;
    if (!good) md_log(MD_ERROR, "cannot write %s: %s", printer->name, strerror(printer->failure));
    md_buffer_free(&printer->text);
    return good;
}
