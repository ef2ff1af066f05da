/* How a scene's bones are connected: which of them the controls reach, and how much load each carries. */
#pragma once
#include "filters/ik/scene.h"

typedef struct {
    md_bone_set neighbours[MD_IK_MAX_BONES]; /* among the bones that can move */
    md_bone_set controlled;
    md_bone_set anchored; /* joined to a pinned bone or to the world */
    md_bone_set active;   /* reached from a control; with no control, all that can move */
} md_ik_graph;

void md_ik_connect(const md_ik_scene *scene, md_ik_graph *graph);

/* Replaces the masses of the active bones, so that those under load are heavy and those that dangle are light.
 * Each step along a dangling branch keeps `falloff` of the mass; the heaviest bone weighs `heaviest`. */
void md_ik_automass(const md_ik_scene *scene, const md_ik_graph *graph, double falloff, double heaviest,
                    double masses[]);
