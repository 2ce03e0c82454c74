/* T = Σᵢⱼ wᵢ wⱼ h(xᵢ, xⱼ) / Σ w, a pair of panels at a time, over the lower triangle. */
#include "base/threads.h"
#include "numeric/dense.h"
#include "stein/signs.h"
#include "stein/statistic.h"

enum {
    LANES = UN_STEIN_LANES
};

static const double FLOPS_BETWEEN_POLLS = 1e9;

/* A row of the table holds a row's weight, then its features. */
typedef struct gathering {
    const un_stein_features *features;
    double weight_unit;
    double *table;
} gathering;

/* A map would not see the weights, so this is a sum of nothing whose tiles fill their own rows. */
static unnorm_status gather_tile(const void *state, const un_tile *tile,
                                 double *sum) { /* NOLINT(readability-non-const-parameter) */
    (void)sum;
    const gathering *g = state;
    const int64_t n_features = g->features->kernel.n_features;
    const double *weights = tile->weights, *features = tile->scratch;
    UN_TRY(un_stein_features_of(g->features, tile));
    for (int64_t i = 0; i < tile->n_rows; i++) {
        double *row = g->table + (tile->first_row + i) * (1 + n_features);
        row[0] = weights[i] / g->weight_unit;
        for (int64_t k = 0; k < n_features; k++)
            row[1 + k] = features[k * tile->lanes + i];
    }
    return UNNORM_OK;
}

/* Only signs need a heavy row to be cut into copies. */
static int64_t n_points_of(const un_dataset *dataset, bool has_signs, double weight) {
    return has_signs ? un_n_copies(dataset, weight) : weight > 0;
}

/* Makes the witness's points the copies of all shards' rows, with their weights as coefficients. */
static unnorm_status gather(un_dataset *dataset, bool has_signs, un_arena *arena,
                            un_stein_statistic *statistic, int64_t *n_points) {
    const int64_t n_features = statistic->features.kernel.n_features, width = 1 + n_features;
    UN_ARENA(own);
    double *table = un_matrix(&own, dataset->n_rows, width);
    UN_TRY(own.status);
    const gathering g = {&statistic->features, dataset->weight_unit, table};
    const un_summand summand = {gather_tile, &g, 1, un_stein_needs(g.features, 0)};
    un_view raw = un_view_of(dataset, (un_map){0}, UNNORM_DOUBLE);
    UN_TRY(un_sum_rows(&raw, &summand, &(double){0}));
    UN_TRY(un_comm_sum(&dataset->comm, UNNORM_OK, table, dataset->n_rows * width));
    for (int64_t i = 0; i < dataset->n_rows; i++)
        *n_points += n_points_of(dataset, has_signs, table[i * width]);
    const int64_t n_panels = un_divide_up(*n_points, LANES);
    const un_stein_witness w = {n_panels, LANES, un_matrix(arena, n_panels * LANES, n_features),
                                un_vector(arena, n_panels * LANES)};
    UN_TRY(arena->status);
    for (int64_t i = 0, at = 0; i < dataset->n_rows; i++) {
        const double *row = table + i * width;
        const int64_t n_copies = n_points_of(dataset, has_signs, row[0]);
        for (int64_t copy = 0; copy < n_copies; copy++, at++) {
            w.coefficients[at] = row[0] / (double)n_copies;
            for (int64_t k = 0; k < n_features; k++)
                w.panels[(at / LANES * n_features + k) * LANES + at % LANES] = row[1 + k];
        }
    }
    statistic->witness = w;
    return UNNORM_OK;
}

/* A sum holds Σ √(wᵢwⱼ) h for each cᵢ xor cⱼ, and then Σ wᵢwⱼ h. */
typedef struct triangle {
    const un_stein_kernel *kernel;
    const un_stein_witness *points;
    const double *roots;
    const uint32_t *codes;
    int64_t n_points, n_codes, first_panel;
    double *sum, **thread_sums;
} triangle;

/* Pairs one panel with itself and with those before it, which count twice. */
static unnorm_status add_panel(void *context, int64_t piece, int64_t thread) {
    const triangle *t = context;
    const un_stein_kernels *kernels = un_stein_kernels_for(UNNORM_DOUBLE);
    const double *panels = t->points->panels, *weights = t->points->coefficients;
    const int64_t own = (t->first_panel + piece) * LANES, n_features = t->kernel->n_features;
    double *sum = t->thread_sums[thread];
    _Alignas(UN_ALIGNMENT) double h[LANES];
    un_fill(t->n_codes + 1, 0, sum);
    for (int64_t other = 0; other <= own; other += LANES) {
        const double times = other < own ? 2 : 1, *roots = t->roots + other;
        const uint32_t *codes = t->codes + other;
        for (int64_t i = own; i < un_min(own + LANES, t->n_points); i++) {
            kernels->pairs(t->kernel, panels + own * n_features + (i - own), LANES,
                           panels + other * n_features, LANES, h);
            sum[t->n_codes] += times * weights[i] * un_dot(LANES, weights + other, h);
            const double root = times * t->roots[i];
            const uint32_t code = t->codes[i];
            for (int64_t j = 0, count = t->n_codes > 1 ? LANES : 0; j < count; j++)
                sum[code ^ codes[j]] += root * roots[j] * h[j];
        }
    }
    return UNNORM_OK;
}

static void merge(void *context, int64_t thread) {
    const triangle *t = context;
    un_add_scaled(t->n_codes + 1, 1, t->thread_sums[thread], t->sum);
}

static unnorm_status add_pairs(triangle *t, double flops_per_pair, un_arena *arena) {
    const int64_t n_panels = t->points->n_panels, n_threads = un_min(unnorm_threads(), n_panels);
    t->thread_sums = un_take(arena, n_threads, sizeof(double *));
    for (int64_t k = 0; t->thread_sums && k < n_threads; k++)
        t->thread_sums[k] = un_vector(arena, t->n_codes + 1);
    UN_TRY(arena->status);
    const double flops_per_panel = flops_per_pair * LANES * (double)t->n_points;
    const int64_t run = n_threads * (int64_t)ceil(FLOPS_BETWEEN_POLLS / flops_per_panel);
    for (; t->first_panel < n_panels; t->first_panel += run) {
        UN_TRY(un_poll());
        const un_loop loop = {un_min(run, n_panels - t->first_panel), n_threads, t, add_panel,
                              merge};
        UN_TRY(un_run_loop(&loop));
    }
    return UNNORM_OK;
}

unnorm_status un_stein_quadratic(un_dataset *dataset, un_random *random, int64_t n_draws,
                                 double *draws, un_arena *arena, un_stein_statistic *statistic) {
    const un_stein_witness *points = &statistic->witness;
    triangle t = {&statistic->features.kernel, points, .n_codes = un_n_codes(n_draws)};
    UN_TRY(gather(dataset, n_draws > 0, arena, statistic, &t.n_points));
    UN_ARENA(own);
    double *roots = un_vector(&own, points->n_panels * LANES);
    uint32_t *codes = un_take(&own, points->n_panels * LANES, sizeof *codes);
    t.sum = un_vector(&own, t.n_codes + 1);
    UN_TRY(own.status);
    for (int64_t i = 0; i < t.n_points; i++) {
        roots[i] = sqrt(points->coefficients[i]);
        codes[i] = (uint32_t)un_random_below(random, t.n_codes);
    }
    t.roots = roots;
    t.codes = codes;
    UN_TRY(add_pairs(&t, un_stein_flops_per_pair(&statistic->features), &own));
    un_scale(t.n_codes + 1, 1 / dataset->total_weight, t.sum);
    un_scale(t.n_points, 1 / dataset->total_weight, points->coefficients);
    un_walsh_transform(t.n_codes, 1, t.sum);
    un_copy(n_draws, t.sum + 1, draws);
    statistic->value = t.sum[t.n_codes];
    return UNNORM_OK;
}
