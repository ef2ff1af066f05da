/* What the files of the dialects share. */
#pragma once
#include "proto/osc_reader.h"

/* One message of the device that its address names. */
typedef struct {
    md_decoder *decoder;
    const md_osc_message *message;
    const char *source, *id;
    const char *key; /* the rest of the address */
    size_t key_length;
    md_frame *frame;     /* that the device's last message went into, or nullptr */
    bool has_add_on;     /* that frame's orientation came from a BNO055 */
    const char *unknown; /* the first address in the packet that no dialect has */
} md_osc_input;

/* Each takes a message, and returns false if it refuses the packet. */
[[nodiscard]] bool md_take_v3(md_osc_input *input);
[[nodiscard]] bool md_take_riot_v3(md_osc_input *input);
[[nodiscard]] bool md_take_riot_v1_v2(md_osc_input *input);
[[nodiscard]] bool md_take_comote_v2(md_osc_input *input);

/* Converts a frame of R-IoT 3 firmware, whose version shows only in its last messages. */
void md_finish_riot_v3(md_frame *frame);
/* R-IoTs turn their axes into north, west, up; v3 into east, north, up. */
static inline md_quat md_from_north_west_up(md_quat q) { return (md_quat){-q.y, q.x, q.z, q.w}; }
static inline double md_compass_degrees(double degrees) { return degrees - 360 * floor(degrees / 360); }

/* Adds the keys that only CoMote 1 and 2 have to the frame of a JSON object. */
[[nodiscard]] bool md_take_comote_v2_json(md_decoder *decoder, md_frame *frame, const cJSON *object);
[[nodiscard]] bool md_take_json_control(md_decoder *decoder, md_frame *frame, const cJSON *member);

static inline bool md_key_is(const md_osc_input *input, const char *key) {
    return input->key_length == strlen(key) && !memcmp(input->key, key, strlen(key));
}
/* What follows `prefix` in the key, or nullptr. */
static inline const char *md_key_after(const md_osc_input *input, const char *prefix) {
    return strncmp(input->key, prefix, strlen(prefix)) ? nullptr : input->key + strlen(prefix);
}
/* The frame to put these streams in: a new one if the device's last has any of them already. */
md_frame *md_osc_frame(md_osc_input *input, md_streams streams, md_dialect dialect);
/* Copies the arguments, which must be `least` to `most` numbers. */
[[nodiscard]] bool md_osc_numbers(md_osc_input *input, double *numbers, int least, int most);
/* Makes a control of the arguments, the last of which is its timestamp if it is `stamped`. */
[[nodiscard]] bool md_osc_control(md_osc_input *input, const char *name, bool stamped, md_dialect dialect);
/* Notes that the address is unknown. The rest of the packet still counts, so this returns true. */
bool md_osc_skip(md_osc_input *input);
