/* Scripts of OSC packets. The reader's fast path must agree with liblo. */
#include "proto/osc_reader.h"
#include "proto/text.h"
#include "tests/fuzz/fuzz.h"
#include "tests/fuzz/outputs.h"
#include "tests/fuzz/stage.h"

/* Both readers' results are written out in one form, and compared. */
static void add_number(md_buffer *out, double number) {
    md_buffer_add(out, &(double){isnan(number) ? NAN : number}, sizeof number);
}

static bool describe_ours(void *out, const md_osc_message *message) {
    md_buffer_printf(out, "%s,%s", message->address, message->types);
    for (const md_atom *atom = message->arguments; atom < message->arguments + message->count; atom++)
        atom->text ? md_buffer_add_text(out, atom->text) : add_number(out, atom->number);
    return true;
}

static void describe_liblos(void *out, const char *address, lo_message message) {
    const char *types = lo_message_get_types(message);
    md_buffer_printf(out, "%s,%s", address, types);
    md_arena arena = {};
    for (int i = 0; types[i]; i++) {
        void *argument = lo_message_get_argv(message)[i];
        if (strchr("fidh", types[i]))
            add_number(out, (double)lo_hires_val(types[i], argument));
        else if (strchr("sSN", types[i]))
            md_buffer_add_text(out, types[i] == 'N' ? "null" : md_utf8(&arena, argument));
        else
            add_number(out, types[i] == 'I' ? INFINITY : types[i] == 'T');
    }
    md_arena_free(&arena);
}

static void compare(md_decoder *decoder, const fuzz_packet *packet) {
    md_buffer ours = {}, liblos = {};
    bool we_read = md_osc_read(decoder, packet->bytes, packet->size, describe_ours, &ours);
    bool liblo_reads = fuzz_liblo_read(packet->bytes, packet->size, describe_liblos, &liblos);
    REQUIRE(we_read == liblo_reads || (!we_read && decoder->refusal != MD_REFUSED_MALFORMED), "only %s reads it",
            we_read ? "motiond" : "liblo");
    REQUIRE(!we_read ||
                (ours.size == liblos.size && !memcmp(md_buffer_text(&ours), md_buffer_text(&liblos), ours.size)),
            "liblo reads other values");
    md_buffer_free(&ours);
    md_buffer_free(&liblos);
}

static void receive(fuzz_stage *stage, const fuzz_packet *packet) {
    fuzz_push(stage, packet, true);
    if (!packet->is_repeat) compare(&stage->decoder, packet); /* by now its layouts are known, so it is read in place */
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    fuzz_stage stage;
    fuzz_stage_open(&stage, fuzz_script_settings(data, size));
    fuzz_play(&stage, data, size, INFINITY, receive);
    fuzz_stage_close(&stage);
    return 0;
}
