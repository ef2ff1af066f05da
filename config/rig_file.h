/* Rigs as JSON: the built-in ones and the user's. */
#pragma once
#include "filters/ik/rig.h"
#include "proto/error.h"

constexpr size_t MD_RIG_MAX_BYTES = 256 * 1024;

typedef struct {
    double height_m;  /* of the performer */
    bool left_handed; /* mirrors a one-sided rig */
} md_rig_fit;

/* The JSON of `arm`, `upperbody`, `humanoid` or `chain`; nullptr for any other name. */
const char *md_rig_builtin(const char *name);
/* `file` names the text in errors. Returns nullptr on a mistake; the caller frees the rig with md_rig_free. */
md_rig *md_rig_parse(const char *json, const char *file, md_rig_fit fit, md_error *error);
void md_rig_free(md_rig *rig);

/* The `type` of each kind of joint and control in a rig; nullptr for a kind that has none. */
extern const char *const MD_JOINT_NAMES[MD_IK_TWIST_LIMIT + 1];
extern const char *const MD_CONTROL_NAMES[MD_IK_LEVEL + 1];
