/* Unrolls the aim into a flat path with no seam behind the performer and no pole overhead or underfoot. */
#pragma once
#include "filters/plane.h"

typedef struct {
    md_vec2 position; /* degrees; the aim itself, give or take whole turns, unless it has lately been near a pole */
    md_vec2 aim;      /* degrees, the latest */
    double twist;     /* rad, from the path's axes to the aim's right and up */
} md_aim_path;

md_aim_path md_aim_path_start(md_quat relative);
void md_aim_path_follow(md_aim_path *path, md_quat relative);
