/* Notices that a device lies still. */
#pragma once
#include "filters/vec.h"

/* All zeros has seen nothing. */
typedef struct {
    md_vec3 gyroscope, accelerometer;             /* the means since they last changed */
    md_vec3 first_gyroscope, first_accelerometer; /* the same, early in this spell */
    double steady_s;                              /* for how long neither has changed */
} md_rest;

void md_rest_update(md_rest *rest, md_vec3 gyroscope, md_vec3 accelerometer, double step_s);
/* For how long the device has been still, given the gyroscope's bias as far as it is known. */
double md_rest_duration(const md_rest *rest, md_vec3 bias, bool is_measured);
