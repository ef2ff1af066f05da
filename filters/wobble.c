#include "filters/wobble.h"
#include <string.h>

static md_wobble_span join(md_wobble_span earlier, md_wobble_span later) {
    return (md_wobble_span){later.end_s, earlier.duration_s + later.duration_s, earlier.length + later.length,
                            md_add2(earlier.moment, later.moment)};
}

/* Joins the two briefest neighbours. The sums stay the same; only the window's old edge becomes coarser. */
static void make_room(md_wobble *wobble) {
    md_wobble_span *spans = wobble->spans;
    int briefest = 0;
    double least_s = INFINITY;
    for (int i = 0; i + 1 < wobble->count; i++) {
        double duration_s = spans[i].duration_s + spans[i + 1].duration_s;
        if (duration_s < least_s) {
            least_s = duration_s;
            briefest = i;
        }
    }
    spans[briefest + 1] = join(spans[briefest], spans[briefest + 1]);
    wobble->count--;
    memmove(&spans[briefest], &spans[briefest + 1], (wobble->count - briefest) * sizeof *spans);
}

md_wobble_span md_wobble_add(md_wobble *wobble, md_wobble_span span, double window_s) {
    /* Summed afresh each time: running sums would gather rounding error on an endless stroke. */
    md_wobble_span sum = {};
    double oldest_s = span.end_s - window_s - MD_TIME_TOLERANCE_S;
    int kept = 0;
    for (int i = 0; i < wobble->count; i++) {
        if (wobble->spans[i].end_s < oldest_s) continue;
        sum = join(sum, wobble->spans[i]);
        wobble->spans[kept++] = wobble->spans[i];
    }
    wobble->count = kept;
    if (kept == MD_WOBBLE_SPANS) make_room(wobble);
    wobble->spans[wobble->count++] = span;
    return join(sum, span);
}
