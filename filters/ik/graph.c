#include "filters/ik/graph.h"

static int size_of(md_bone_set set) { return __builtin_popcountll(set); }

/* The bones that can be reached from `from` without leaving `within`. */
static md_bone_set flood(const md_ik_graph *graph, md_bone_set from, md_bone_set within) {
    md_bone_set reached = from & within;
    for (md_bone_set open = reached; open;) {
        md_bone_set found = graph->neighbours[md_first_bone(open)] & within & ~reached;
        reached |= found;
        open = (open & (open - 1)) | found;
    }
    return reached;
}

void md_ik_connect(const md_ik_scene *scene, md_ik_graph *graph) {
    md_bone_set movable = 0;
    graph->controlled = graph->anchored = 0;
    for (int bone = 0; bone < scene->bone_count; bone++) {
        graph->neighbours[bone] = 0;
        if (!scene->bones[bone].pinned) movable |= md_bone_bit(bone);
    }
    for (int i = 0; i < scene->joint_count; i++) {
        int a = scene->joints[i].a, b = scene->joints[i].b;
        if (md_bone_in(movable, a) && md_bone_in(movable, b)) {
            graph->neighbours[a] |= md_bone_bit(b);
            graph->neighbours[b] |= md_bone_bit(a);
        } else {
            graph->anchored |= (md_bone_bit(a) | md_bone_bit(b)) & movable;
        }
    }
    for (int i = 0; i < scene->control_count; i++) graph->controlled |= md_bone_bit(scene->controls[i].bone);
    graph->active = graph->controlled ? flood(graph, graph->controlled, movable) : movable;
}

/* The bones on some path from `start` to one of `ends`, both included: those that no one bone cuts off from both. */
static md_bone_set on_paths(const md_ik_graph *graph, md_bone_set start, md_bone_set ends) {
    md_bone_set connected = flood(graph, start, graph->active), found = connected;
    if (!(connected & ends)) return 0;
    for (md_bone_set left = connected; left; left &= left - 1) {
        md_bone_set cut = md_bone_bit(md_first_bone(left));
        found &= cut | flood(graph, start | ends, connected & ~cut);
    }
    return found;
}

/* The bones that carry a control's pull to a pinned bone or to another control, which does not count itself. */
static md_bone_set stressed_by(const md_ik_graph *graph, int bone) {
    md_bone_set start = md_bone_bit(bone), others = graph->controlled & ~start;
    md_bone_set stressed = on_paths(graph, start, graph->anchored | others) & ~others;
    for (md_bone_set left = others; left; left &= left - 1) {
        md_bone_set other = md_bone_bit(md_first_bone(left));
        stressed |= other & on_paths(graph, start, graph->anchored | (others & ~other));
    }
    return stressed;
}

/* Whether the branch that starts at `bone` has more links than a tree would. */
static bool leads_to_loop(const md_ik_graph *graph, int bone, md_bone_set unweighed) {
    md_bone_set branch = flood(graph, md_bone_bit(bone), unweighed);
    int link_ends = 0;
    for (md_bone_set left = branch; left; left &= left - 1) {
        md_bone_set neighbours = graph->neighbours[md_first_bone(left)];
        link_ends += size_of(neighbours & branch) + 2 * size_of(neighbours & ~branch);
    }
    return link_ends > 2 * size_of(branch);
}

static void weigh_branch(const md_ik_graph *graph, int bone, double falloff, md_bone_set *unweighed, double masses[]) {
    md_bone_set children = graph->neighbours[bone] & *unweighed;
    for (md_bone_set left = children; left; left &= left - 1) {
        int child = md_first_bone(left);
        masses[child] = masses[bone] * (leads_to_loop(graph, child, *unweighed) ? 1 : falloff / size_of(children));
    }
    *unweighed &= ~children;
    for (md_bone_set left = children; left; left &= left - 1)
        weigh_branch(graph, md_first_bone(left), falloff, unweighed, masses);
}

void md_ik_automass(const md_ik_scene *scene, const md_ik_graph *graph, double falloff, double heaviest,
                    double masses[]) {
    for (md_bone_set left = graph->active; left; left &= left - 1)
        masses[md_first_bone(left)] = graph->controlled ? 0 : 1;
    md_bone_set stressed = 0, branch_starts = graph->controlled;
    for (int i = 0; i < scene->control_count; i++) {
        md_bone_set carrying = stressed_by(graph, scene->controls[i].bone);
        stressed |= carrying;
        for (; carrying; carrying &= carrying - 1) {
            masses[md_first_bone(carrying)]++;
            branch_starts |= graph->neighbours[md_first_bone(carrying)];
        }
    }
    md_bone_set unweighed = graph->active & ~stressed;
    while (branch_starts & unweighed) {
        int bone = md_first_bone(branch_starts & unweighed);
        masses[bone] = falloff;
        unweighed &= ~md_bone_bit(bone);
        weigh_branch(graph, bone, falloff, &unweighed, masses);
    }
    double most = 0;
    for (md_bone_set left = graph->active; left; left &= left - 1) most = md_max(most, masses[md_first_bone(left)]);
    for (md_bone_set left = graph->active; left; left &= left - 1)
        masses[md_first_bone(left)] = md_max(masses[md_first_bone(left)] * heaviest / most, 1e-7);
}
