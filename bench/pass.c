/* Times one score-matching pass (the loss and its gradient, for 512 filters on 50,000 × 128) in
 * turn with a large matrix product on as many threads, and prints the share of the product's rate
 * that the pass reaches. Only the pass's five matrix products count as its work. */
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include <unnorm/unnorm.h>

#include "base/threads.h"
#include "core/energy.h"
#include "core/parameters.h"
#include "numeric/blas.h"
#include "numeric/dense.h"

enum {
    N_ROWS = 50000,
    N_COLS = 128,
    N_FILTERS = 512,
    SIDE = 1536,
    N_ROUNDS = 7
};

typedef struct square_product {
    unnorm_precision precision;
    const void *a;
    double *results;
} square_product;

static double seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

static double median(const double *values) {
    int64_t order[N_ROUNDS] = {0};
    un_order_falling(N_ROUNDS, values, order);
    return values[order[N_ROUNDS / 2]];
}

static unnorm_status multiply(void *context, int64_t piece, int64_t thread) {
    (void)piece;
    const square_product *p = context;
    void *c = p->results + thread * SIDE * SIDE;
    if (p->precision == UNNORM_DOUBLE)
        un_gemm_f64(UN_A_B, SIDE, SIDE, SIDE, p->a, p->a, 0, c);
    else
        un_gemm_f32(UN_A_B, SIDE, SIDE, SIDE, p->a, p->a, 0, c);
    return UNNORM_OK;
}

static unnorm_status compare(const unnorm_model *model, const unnorm_data *data, const double *x,
                             unnorm_precision precision) {
    UN_ARENA(arena);
    const int64_t n_threads = unnorm_threads(), area = (int64_t)SIDE * SIDE;
    square_product product = {precision, un_as_reals(area, x, precision, &arena),
                              un_matrix(&arena, n_threads, area)};
    const un_loop products = {2 * n_threads, n_threads, &product, multiply};
    double *gradient = un_vector(&arena, un_n_parameters(model)), loss = 0;
    un_dataset dataset = un_dataset_of(data);
    dataset.cache_budget = INT64_MAX;
    UN_TRY(un_validate_rows(&dataset, &arena));
    un_view view = un_view_of(&dataset, (un_map){0}, precision);
    UN_TRY(un_view_cache(&view, &arena));

    double pass_seconds[N_ROUNDS], gemm_rates[N_ROUNDS];
    for (int round = 0; round < N_ROUNDS; round++) {
        const double start = seconds();
        UN_TRY(model->kind->energy->score_matching(model, &view, &loss, gradient));
        const double middle = seconds();
        UN_TRY(un_run_loop(&products));
        pass_seconds[round] = middle - start;
        gemm_rates[round] = 2e-9 * SIDE * (double)(area * products.n_pieces) / (seconds() - middle);
    }
    const double pass_rate = 5 * 2e-9 * N_ROWS * N_COLS * N_FILTERS / median(pass_seconds);
    printf("%-6s  pass %.3f s, %5.1f GFLOP/s;  %s %5.1f GFLOP/s;  share %.0f%%\n",
           precision == UNNORM_DOUBLE ? "double" : "float", median(pass_seconds), pass_rate,
           precision == UNNORM_DOUBLE ? "dgemm" : "sgemm", median(gemm_rates),
           100 * pass_rate / median(gemm_rates));
    return UNNORM_OK;
}

static unnorm_status run(unnorm_model **model, unnorm_data **data, unnorm_estimator **starter) {
    UN_ARENA(arena);
    double *x = un_matrix(&arena, N_ROWS, N_COLS);
    UN_TRY(arena.status);
    un_random random = un_random_seeded(1);
    un_random_normals(&random, x, (int64_t)N_ROWS * N_COLS);
    UN_TRY(unnorm_data_from_f64(x, N_ROWS, N_COLS, N_COLS, 1, data));
    UN_TRY(unnorm_overcomplete_ica_create(N_COLS, N_COLS, N_FILTERS, model));
    UN_TRY(unnorm_model_set_choice(*model, "input", "identity"));
    UN_TRY(unnorm_score_matching_create(starter));
    UN_TRY(unnorm_estimator_set_max_iterations(*starter, 0));
    UN_TRY(unnorm_fit(*starter, *model, *data, NULL));

    printf("%d threads; %s kernels with %s; %s\n", (int)unnorm_threads(), unnorm_instruction_set(),
           unnorm_vector_math(), unnorm_blas_name());
    UN_TRY(compare(*model, *data, x, UNNORM_DOUBLE));
    return compare(*model, *data, x, UNNORM_FLOAT);
}

int main(void) {
    unnorm_model *model = NULL;
    unnorm_data *data = NULL;
    unnorm_estimator *starter = NULL;
    const unnorm_status status = run(&model, &data, &starter);
    if (status != UNNORM_OK)
        fprintf(stderr, "error: %s\n", unnorm_last_error());
    unnorm_estimator_free(starter);
    unnorm_data_free(data);
    unnorm_model_free(model);
    return status != UNNORM_OK;
}
