#include "models/ica/bands.h"

#include "base/memory.h"
#include "base/sizes.h"
#include "base/threads.h"

enum {
    FILTERS_IN_A_BAND = 128
};

typedef struct bands {
    int64_t n_filters, n_sums;
    un_band_fn *work;
    const void *context;
    float *parts, *sums;
} bands;

static unnorm_status do_band(void *context, int64_t band, int64_t thread) {
    const bands *b = context;
    const int64_t first = band * FILTERS_IN_A_BAND;
    b->work(b->context, first, un_min(FILTERS_IN_A_BAND, b->n_filters - first),
            b->parts + thread * b->n_sums);
    return UNNORM_OK;
}

static void add_part(void *context, int64_t thread) {
    const bands *b = context;
    for (int64_t i = 0; i < b->n_sums; i++)
        b->sums[i] += b->parts[thread * b->n_sums + i];
}

unnorm_status un_for_bands(int64_t n_filters, un_band_fn *work, const void *context, int64_t n_sums,
                           float *sums) {
    const int64_t n_bands = un_divide_up(n_filters, FILTERS_IN_A_BAND);
    const int64_t n_threads = un_min(unnorm_threads(), n_bands);
    UN_ARENA(arena);
    float *parts = un_take_uncleared(&arena, un_times(n_threads, n_sums), sizeof *parts);
    UN_TRY(arena.status);
    for (int64_t i = 0; i < n_sums; i++)
        sums[i] = 0;
    bands b = {n_filters, n_sums, work, context, parts, sums};
    return un_run_loop(&(un_loop){n_bands, n_threads, &b, do_band, n_sums > 0 ? add_part : NULL});
}
