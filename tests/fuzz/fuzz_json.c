/* Scripts of JSON messages. The reader's fast path must agree with cJSON. */
#include "tests/fuzz/fuzz.h"
#include "tests/fuzz/stage.h"

static bool same_text(const char *first, const char *second) {
    return first && second ? !strcmp(first, second) : first == second;
}

/* cJSON_Compare would let numbers differ a little, and members change places. */
static bool same_tree(const cJSON *first, const cJSON *second) {
    for (; first && second; first = first->next, second = second->next)
        if (first->type != second->type || first->valuedouble != second->valuedouble ||
            !same_text(first->string, second->string) || !same_text(first->valuestring, second->valuestring) ||
            !same_tree(first->child, second->child))
            return false;
    return !first && !second;
}

static void compare(md_decoder *decoder, const fuzz_packet *packet) {
    md_decoder fresh = {.limits = decoder->limits};
    const cJSON *ours = md_json_read(decoder, packet->bytes, packet->size);
    REQUIRE(!ours == !md_json_read(&fresh, packet->bytes, packet->size), "earlier messages decide whether it is read");
    cJSON *theirs = ours ? cJSON_ParseWithLength(packet->bytes, packet->size) : nullptr;
    REQUIRE(same_tree(ours, theirs), "cJSON reads other values");
    cJSON_Delete(theirs);
    md_decoder_free(&fresh);
}

static void receive(fuzz_stage *stage, const fuzz_packet *packet) {
    fuzz_push(stage, packet, false);
    if (!packet->is_repeat) compare(&stage->decoder, packet); /* by now its shape is known, so it is read in place */
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    fuzz_stage stage;
    fuzz_stage_open(&stage, fuzz_script_settings(data, size));
    fuzz_play(&stage, data, size, INFINITY, receive);
    fuzz_stage_close(&stage);
    return 0;
}
