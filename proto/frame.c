#include "proto/frame.h"
#include <stdlib.h>
#include <string.h>

const char *const md_dialect_names[] = {"v3",         "comote-v3",        "comote-v2",     "riot-v3", "riot-v3.19",
                                        "riot-v3.18", "riot-v2-bitalino", "riot-v2-ircam", "riot-v1"};

const char *const md_pen_event_names[] = {"", "down", "move", "up"};

void md_frame_init(md_frame *frame, const char *source, const char *id, md_dialect dialect) {
    memset(frame, 0, offsetof(md_frame, readings));
    frame->source = source;
    frame->id = id;
    frame->timestamp_ms = frame->frequency_hz = frame->control_timestamp_ms = NAN;
    md_frame_set_dialect(frame, dialect);
}

void md_frame_set_dialect(md_frame *frame, md_dialect dialect) {
    frame->dialect = dialect;
    frame->in_parts = dialect == MD_DIALECT_RIOT_V1;
    frame->gyroscope_scale = dialect >= MD_DIALECT_RIOT_V3 ? MD_RIOT_GYROSCOPE_SCALE : 1;
}

void md_frame_set_absolute(md_frame *frame, md_quat orientation) {
    md_frame_set(frame, MD_ABSOLUTE_QUATERNION, orientation.x, orientation.y, orientation.z, orientation.w);

    /* Intrinsic Z-X'-Y'', from where the device's top points in the world and where up points in the device. */
    md_quat q = md_quat_unit(orientation);
    md_vec3 top = md_rotate(q, (md_vec3){0, 1, 0}), up = md_unrotate(q, (md_vec3){0, 0, 1});
    double face = up.z < 0 ? -1 : 1, level = sqrt(up.x * up.x + up.z * up.z);
    double alpha = atan2(-face * top.x, face * top.y) / MD_DEGREE;
    double beta = atan2(up.y, face * level) / MD_DEGREE;
    double gamma = atan2(-face * up.x, face * up.z) / MD_DEGREE;
    if (level < 1e-7) { /* upright, where alpha and gamma turn about the same axis: alpha takes it all */
        md_vec3 right = md_rotate(q, (md_vec3){1, 0, 0});
        alpha = atan2(right.y, right.x) / MD_DEGREE;
        gamma = 0;
    }
    /* The margins keep a rounded angle inside its half-open range. */
    md_frame_set(frame, MD_ABSOLUTE_EULER, alpha < -2e-5 ? alpha + 360 : md_max(alpha, 0),
                 beta > 180 - 2e-5 ? -180 : beta, md_min(gamma, 90 - 1e-5), 0);
}

double md_atom_number(const md_atom *atom) {
    double number = atom->text ? strtod(atom->text, nullptr) : atom->number;
    return isfinite(number) ? number : 0;
}

bool md_is_button(const char *name) { return !strncmp(name, "button", 6) || !strcmp(name, "key"); }

const md_control *md_frame_control(const md_frame *frame, const char *name) {
    for (int i = 0; i < frame->control_count; i++)
        if (!strcmp(frame->controls[i].name, name)) return &frame->controls[i];
    return nullptr;
}
