/* The E-step in double for many diagonal components, of which each row is near only a few. All the
 * terms are found in float, at half the cost, and only those that may count are found again. The
 * sums are the same as the plain E-step's. */
#ifndef UN_MODELS_MIXTURE_SCREEN_H
#define UN_MODELS_MIXTURE_SCREEN_H

#include "models/mixture/mixture.h"

/* The screen pays while no more than one term in this many counts. */
enum {
    MIXTURE_TERMS_PER_LIVE_TERM = 4
};

typedef struct un_mixture_screen {
    un_mixture_state narrow;
    float highest_peak, longest_offset; /* They bound the error of a term in float. */
} un_mixture_screen;

/* Sets the state's `screen`, if one suits the mixture and float can hold it. */
unnorm_status un_mixture_bind_screen(un_mixture_state *state, un_arena *arena);

/* For each component, the lanes whose terms may count. */
typedef struct un_shortlist {
    int64_t capacity;
    int32_t *starts; /* n_components + 1 */
    int32_t *lanes;  /* With room for one more tile's than the capacity. */
} un_shortlist;

typedef struct un_screen_kernels {
    /* In float, for a tile in double. False if the list would be too long, or a row overflows. */
    bool (*shortlist)(const un_mixture_screen *screen, const un_tile *tile, un_shortlist *list);
    un_add_fn *expect; /* In double. */
} un_screen_kernels;

UN_KERNEL_TABLE(un_screen_kernels);

#endif
