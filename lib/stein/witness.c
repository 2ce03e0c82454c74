/* The witness function, which shows where the misfit lies. */
#include "numeric/dense.h"
#include "stein/statistic.h"

/* A panel of the witness's points at a time, so that it stays in cache for the whole tile. */
static unnorm_status witness_tile(const void *state, const un_tile *tile, void *outputs) {
    const un_stein_statistic *statistic = state;
    const un_stein_kernel *kernel = &statistic->features.kernel;
    const un_stein_witness *w = &statistic->witness;
    double *values = outputs;
    _Alignas(UN_ALIGNMENT) double h[UN_STEIN_LANES + UN_STEIN_LANDMARKS];
    UN_TRY(un_stein_features_of(&statistic->features, tile));
    un_fill(tile->lanes, 0, values);
    for (int64_t first = 0; first < w->n_panels * w->lanes; first += w->lanes) {
        for (int64_t i = 0; i < tile->n_rows; i++) {
            un_stein_kernels_for(UNNORM_DOUBLE)
                ->pairs(kernel, (const double *)tile->scratch + i, tile->lanes,
                        w->panels + first * kernel->n_features, w->lanes, h);
            values[i] += un_dot(w->lanes, w->coefficients + first, h);
        }
    }
    return UNNORM_OK;
}

un_row_function un_stein_witness_function(const un_stein_statistic *statistic) {
    const double n_points = (double)(statistic->witness.n_panels * statistic->witness.lanes);
    return (un_row_function){witness_tile, statistic, 1,
                             un_stein_needs(&statistic->features, n_points)};
}
