/* The mixed-precision warm-up: a fit that will end in double takes its first steps on the same rows
 * in float, at about half the cost. Only the fit can tell when float no longer resolves its gains,
 * so it says when to switch. There is no way back. */
#ifndef UN_DATA_MIXED_PRECISION_H
#define UN_DATA_MIXED_PRECISION_H

#include "data/view.h"

typedef struct un_mixed_precision {
    bool in_float;        /* The warm-up is under way. */
    un_view warm_up;      /* The target's rows, in float. */
    un_view *target;      /* What the fit ends on. */
    int64_t cache_budget; /* The dataset's, before the warm-up took any. */
} un_mixed_precision;

/* There is a warm-up if it is `wanted` and the target is in double. The caller must know that the
 * mapped rows are within the range of a float. */
static inline un_mixed_precision un_mixed_precision_begin(un_view *target, bool wanted) {
    return (un_mixed_precision){.in_float = wanted && target->precision == UNNORM_DOUBLE,
                                .warm_up = un_view_of(target->dataset, target->map, UNNORM_FLOAT),
                                .target = target,
                                .cache_budget = target->dataset->cache_budget};
}

/* The view for the next step. */
static inline un_view *un_mixed_precision_view(un_mixed_precision *rows) {
    return rows->in_float ? &rows->warm_up : rows->target;
}

static inline void un_mixed_precision_switch(un_mixed_precision *rows) {
    rows->in_float = false;
}

/* For a caller that frees the warm-up's cache: lets the target have its share of the budget. */
static inline void un_mixed_precision_release(un_mixed_precision *rows) {
    rows->warm_up.cache = NULL;
    rows->warm_up.cache_filled = false;
    rows->target->dataset->cache_budget = rows->cache_budget;
}

#endif
