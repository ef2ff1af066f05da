#include "filters/aim.h"

md_vec2 md_aim(md_quat relative) {
    md_vec3 top = md_rotate(relative, (md_vec3){0, 1, 0});
    return (md_vec2){atan2(top.x, top.y) / MD_DEGREE, asin(md_clamp(top.z, -1, 1)) / MD_DEGREE};
}
