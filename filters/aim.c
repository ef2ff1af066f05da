#include "filters/aim.h"

md_vec2 md_aim(md_quat relative) {
    md_vec3 top = md_rotate(relative, (md_vec3){0, 1, 0});
    return (md_vec2){atan2(top.x, top.y) / MD_DEGREE, asin(md_clamp(top.z, -1, 1)) / MD_DEGREE};
}

md_vec2 md_lookahead_update(md_lookahead *lookahead, md_quat relative, md_vec3 rate, md_tick tick, double horizon_s) {
    md_vec3 change = tick.kind == MD_TICK_NEXT ? md_sub(rate, lookahead->rate) : (md_vec3){};
    lookahead->rate = rate;
    return md_aim(md_multiply(relative, md_quat_exp(md_scale(md_add(rate, change), horizon_s))));
}
