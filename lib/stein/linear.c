/* Nyström's approximation. With m(y) the mean of h(x, y) over the n rows x, at some landmarks y
 * whose own kernel matrix is H,
 *
 *     T = n mᵀH⁻¹m
 *
 * which is the part of the quadratic statistic that the landmarks span. Like that, it grows in
 * proportion to n under a wrong model; but it is one sum over the rows. */
#include "numeric/blas.h"
#include "numeric/dense.h"
#include "numeric/lapack.h"
#include "stein/signs.h"
#include "stein/statistic.h"

enum {
    WIDTH = UN_STEIN_LANDMARKS
};

/* As a share of H's mean diagonal. Landmarks may repeat. */
static const double RIDGE = 1e-8;

typedef struct projection {
    const un_stein_statistic *statistic;
    const un_dataset *dataset;
    un_random random;
    int64_t n_codes;
} projection;

/* The sum has a row of Σ √w h for each code, and then one of Σ w h. */
static unnorm_status add_tile(const void *state, const un_tile *tile, double *sum) {
    const projection *p = state;
    const un_stein_features *features = &p->statistic->features;
    const double *weights = tile->weights, unit = p->dataset->weight_unit;
    _Alignas(UN_ALIGNMENT) double h[WIDTH];
    UN_TRY(un_stein_features_of(features, tile));
    for (int64_t i = 0; i < tile->n_rows; i++) {
        if (weights[i] == 0)
            continue;
        un_stein_kernels_for(UNNORM_DOUBLE)
            ->pairs(&features->kernel, (const double *)tile->scratch + i, tile->lanes,
                    p->statistic->witness.panels, WIDTH, h);
        un_add_scaled(WIDTH, weights[i], h, sum + p->n_codes * WIDTH);
        un_random random = un_random_branch(&p->random, tile->first_row + i);
        const int64_t n_copies = p->n_codes > 1 ? un_n_copies(p->dataset, weights[i] / unit) : 0;
        for (int64_t copy = 0; copy < n_copies; copy++)
            un_add_scaled(WIDTH, sqrt(weights[i] * unit / (double)n_copies), h,
                          sum + un_random_below(&random, p->n_codes) * WIDTH);
    }
    return UNNORM_OK;
}

/* Writes the panel of their features. If that fails, a sum over the rows can say at which. */
static unnorm_status draw_landmarks(un_view *raw, const un_stein_features *features,
                                    un_random *random, double *panel) {
    const int64_t n_features = features->kernel.n_features;
    UN_ARENA(arena);
    double *rows = un_matrix(&arena, WIDTH, raw->n_cols);
    double *mapped = un_matrix(&arena, WIDTH, n_features);
    UN_TRY(arena.status);
    UN_TRY(un_draw_rows(raw, random, WIDTH, rows));
    const unnorm_data data = un_own_rows(rows, WIDTH, raw->n_cols);
    un_dataset landmarks = un_dataset_of(&data);
    landmarks.space = raw->dataset->space;
    un_view view = un_view_of(&landmarks, (un_map){0}, UNNORM_DOUBLE);
    const un_output output = {mapped, WIDTH * n_features, UNNORM_DOUBLE};
    const unnorm_status status = un_map_rows(&view, &features->function, output);
    if (status == UNNORM_OK)
        un_transpose(WIDTH, n_features, mapped, panel);
    return status == UNNORM_ERROR_NUMERIC ? UNNORM_OK : status;
}

/* Writes L⁻¹, where LLᵀ is H with its ridge. */
static unnorm_status factorize(const un_stein_statistic *statistic, double *matrix) {
    const double *panel = statistic->witness.panels;
    double trace = 0;
    for (int64_t i = 0; i < WIDTH; i++) {
        un_stein_kernels_for(UNNORM_DOUBLE)
            ->pairs(&statistic->features.kernel, panel + i, WIDTH, panel, WIDTH,
                    matrix + i * WIDTH);
        trace += matrix[i * WIDTH + i];
    }
    for (int64_t i = 0; i < WIDTH; i++)
        matrix[i * WIDTH + i] += trace > 0 ? RIDGE * trace / WIDTH : 1;
    if (!isfinite(trace) || un_cholesky(WIDTH, matrix) < WIDTH)
        return UN_FAIL(UNNORM_ERROR_NUMERIC,
                       "rounding has swamped the Stein kernel; use the quadratic form");
    un_invert_lower(WIDTH, matrix);
    return UNNORM_OK;
}

unnorm_status un_stein_linear(un_dataset *dataset, un_random *random, int64_t n_draws,
                              double *draws, un_arena *arena, un_stein_statistic *statistic) {
    const un_stein_features *features = &statistic->features;
    const projection p = {statistic, dataset, un_random_seeded(un_random_bits(random)),
                          un_n_codes(n_draws)};
    statistic->witness = (un_stein_witness){
        1, WIDTH, un_matrix(arena, features->kernel.n_features, WIDTH), un_vector(arena, WIDTH)};
    UN_ARENA(own);
    double *inverse = un_matrix(&own, WIDTH, WIDTH), *means = un_matrix(&own, p.n_codes + 1, WIDTH);
    double *solved = un_matrix(&own, n_draws + 1, WIDTH);
    UN_TRY(arena->status);
    UN_TRY(own.status);
    un_view raw = un_view_of(dataset, (un_map){0}, UNNORM_DOUBLE);
    UN_TRY(draw_landmarks(&raw, features, random, statistic->witness.panels));
    const un_summand summand = {add_tile, &p, (p.n_codes + 1) * WIDTH,
                                un_stein_needs(features, WIDTH)};
    UN_TRY(un_sum_rows(&raw, &summand, means));
    UN_TRY(factorize(statistic, inverse));
    /* m takes the place of draw 0. */
    un_walsh_transform(p.n_codes, WIDTH, means);
    un_copy(WIDTH, means + p.n_codes * WIDTH, means);
    un_gemm_f64(UN_A_BT, n_draws + 1, WIDTH, WIDTH, means, inverse, 0, solved);
    for (int64_t b = 0; b <= n_draws; b++)
        *(b == 0 ? &statistic->value : draws + b - 1) =
            dataset->total_weight * un_dot(WIDTH, solved + b * WIDTH, solved + b * WIDTH);
    un_gemm_f64(UN_A_B, 1, WIDTH, WIDTH, solved, inverse, 0, statistic->witness.coefficients);
    return UNNORM_OK;
}
