/* The layouts of the pooled model: the sizes and the pooling that each implies, and log Z. */
#include "models/pooled/pooled.h"

#include <math.h>

static unnorm_status resolve_subspaces(unnorm_model *model) {
    const int64_t *sizes = model->sizes, size = sizes[POOLED_SUBSPACE_SIZE];
    const int64_t room = sizes[UN_RANK] ? sizes[UN_RANK] : sizes[UN_N_FEATURES];
    if (size > room)
        return UN_FAIL(sizes[UN_RANK] ? UNNORM_ERROR_DATA : UNNORM_ERROR_ARGUMENT,
                       "subspace_size is %" PRId64 ", but the data have %s = %" PRId64, size,
                       sizes[UN_RANK] ? "rank" : "n_features", room);
    if (sizes[POOLED_N_FILTERS])
        UN_TRY(un_set_size(model, UN_N_COMPONENTS, sizes[POOLED_N_FILTERS]));
    if (sizes[UN_RANK] && !sizes[UN_N_COMPONENTS])
        UN_TRY(un_set_size(model, UN_N_COMPONENTS, room - room % size));
    const int64_t m = sizes[UN_N_COMPONENTS];
    if (m % size != 0)
        return UN_FAIL(UNNORM_ERROR_ARGUMENT,
                       "n_components is %" PRId64 ", not a multiple of subspace_size, %" PRId64, m,
                       size);
    if (m == 0)
        return UNNORM_OK;
    UN_TRY(un_set_size(model, POOLED_N_FILTERS, m));
    return un_set_size(model, POOLED_N_POOLS, m / size);
}

/* The squarest grid with a place for each filter; if their number is open, as many as fit. */
static unnorm_status choose_grid(unnorm_model *model) {
    const int64_t *sizes = model->sizes;
    const int64_t exact =
        sizes[POOLED_N_FILTERS] ? sizes[POOLED_N_FILTERS] : sizes[UN_N_COMPONENTS];
    const int64_t places = exact ? exact : sizes[UN_RANK];
    if (places == 0)
        return UNNORM_OK;
    int64_t rows = (int64_t)sqrt((double)places);
    while (exact % rows != 0)
        rows--;
    UN_TRY(un_set_size(model, POOLED_GRID_ROWS, rows));
    return un_set_size(model, POOLED_GRID_COLS, places / rows);
}

static unnorm_status resolve_torus(unnorm_model *model) {
    const int64_t *sizes = model->sizes;
    if (!sizes[POOLED_GRID_ROWS] != !sizes[POOLED_GRID_COLS])
        return UN_FAIL(UNNORM_ERROR_ARGUMENT, "give both grid_rows and grid_cols, or neither");
    if (!sizes[POOLED_GRID_ROWS])
        UN_TRY(choose_grid(model));
    const int64_t places = sizes[POOLED_GRID_ROWS] * sizes[POOLED_GRID_COLS];
    if (places == 0)
        return UNNORM_OK;
    UN_TRY(un_set_size(model, POOLED_N_FILTERS, places));
    return un_set_size(model, POOLED_N_POOLS, places);
}

unnorm_status un_pooled_resolve_sizes(unnorm_model *model) {
    const int64_t *sizes = model->sizes;
    if (un_layout_of(model) == UN_SUBSPACES)
        return resolve_subspaces(model);
    if (un_layout_of(model) == UN_TORUS)
        UN_TRY(resolve_torus(model));
    const int64_t k = sizes[POOLED_N_FILTERS];
    if (k && sizes[UN_RANK] && !sizes[UN_N_COMPONENTS])
        UN_TRY(un_set_size(model, UN_N_COMPONENTS, un_min(k, sizes[UN_RANK])));
    if (k && k < sizes[UN_N_COMPONENTS])
        return UN_FAIL(UNNORM_ERROR_ARGUMENT,
                       "%" PRId64 " filters cannot make a density in %" PRId64
                       " components; use more filters or lower n_components",
                       k, sizes[UN_N_COMPONENTS]);
    return UNNORM_OK;
}

static bool are_near(int64_t a, int64_t b, int64_t period, int64_t radius) {
    const int64_t distance = un_max(a, b) - un_min(a, b);
    return un_min(distance, period - distance) <= radius;
}

static bool is_member(const unnorm_model *model, int64_t pool, int64_t filter) {
    if (un_layout_of(model) == UN_SUBSPACES)
        return filter / model->sizes[POOLED_SUBSPACE_SIZE] == pool;
    const int64_t rows = model->sizes[POOLED_GRID_ROWS], cols = model->sizes[POOLED_GRID_COLS];
    const int64_t radius = model->sizes[POOLED_NEIGHBORHOOD] / 2;
    return are_near(pool / cols, filter / cols, rows, radius) &&
           are_near(pool % cols, filter % cols, cols, radius);
}

/* Makes the pooling of ISA or topographic ICA, or checks the one that is there. */
unnorm_status un_pooled_lay_out(unnorm_model *model) {
    if (un_layout_of(model) == UN_ANY_POOLING)
        return UNNORM_OK;
    const bool present = un_values(model, POOLED_POOLING) != NULL;
    if (!present)
        UN_TRY(un_make_array(model, POOLED_POOLING));
    double *entry = un_values(model, POOLED_POOLING);
    for (int64_t h = 0; h < model->sizes[POOLED_N_POOLS]; h++) {
        for (int64_t j = 0; j < model->sizes[POOLED_N_FILTERS]; j++, entry++) {
            const double weight = is_member(model, h, j);
            if (present && *entry != weight)
                return UN_FAIL(UNNORM_ERROR_ARGUMENT,
                               "the 'pooling' of ISA or topographic ICA follows from its sizes; "
                               "for another, set and fix that of a two-layer model");
            *entry = weight;
        }
    }
    return UNNORM_OK;
}

/* log ∫ exp −√(|y|² + δ²) dy over n dimensions = log 2 (2π)^(ν − 1) δ^ν K_ν(δ), with ν = (n + 1)/2.
 * The trapezoid rule gives 2 K_ν(δ) = ∫ exp(νt − δ cosh t) dt to rounding. */
static double log_pool_partition(int64_t n, double delta) {
    const double order = (double)(n + 1) / 2, mode = asinh(order / delta);
    const double peak = order * mode - delta * cosh(mode), step = 0.2 / sqrt(1 + order + delta);
    double sum = 1;
    for (int side = -1; side <= 1; side += 2) {
        double term = 1;
        for (int i = 1; term > 1e-20; i++) {
            const double t = mode + side * i * step;
            term = exp(order * t - delta * cosh(t) - peak);
            sum += term;
        }
    }
    return (order - 1) * log(2 * M_PI) + order * log(delta) + peak + log(sum * step);
}

/* If no two pools share a filter they are independent. */
bool un_pooled_log_partition(const unnorm_model *model, double *log_partition) {
    const int64_t k = model->sizes[POOLED_N_FILTERS], n_pools = model->sizes[POOLED_N_POOLS];
    const double *pooling = un_values(model, POOLED_POOLING);
    for (int64_t j = 0; j < k; j++) {
        int64_t n_uses = 0;
        for (int64_t h = 0; h < n_pools; h++)
            n_uses += pooling[h * k + j] > 0;
        if (n_uses != 1)
            return false;
    }
    *log_partition = 0;
    for (int64_t h = 0; h < n_pools; h++) {
        int64_t size = 0;
        for (int64_t j = 0; j < k; j++) {
            if (pooling[h * k + j] > 0) {
                *log_partition -= log(pooling[h * k + j]) / 2;
                size++;
            }
        }
        *log_partition += log_pool_partition(size, sqrt(model->options[POOLED_EPSILON]));
    }
    return true;
}
