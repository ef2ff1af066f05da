/* The parameters that the stroke model was published with, for its tests and its benchmark. */
#pragma once
#include "filters/stroke.h"

constexpr md_stroke_params PUBLISHED_MODEL = {.wobble_timeout = 0.04,
                                              .wobble_speed_floor = 1.31,
                                              .wobble_speed_ceiling = 1.44,
                                              .spring_mass = 11. / 32400,
                                              .drag = 72,
                                              .min_output_rate = 180,
                                              .stop_distance = 0.001,
                                              .max_iterations = 20,
                                              .max_outputs = 20};
