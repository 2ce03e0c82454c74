/* Placing filters so that those whose magnitudes rise and fall together share pools. With C their
 * correlations and A = MᵀM how much two places share, the order π should maximise
 *
 *     Σᵢⱼ Aᵢⱼ C(πᵢ, πⱼ),   over i ≠ j.
 *
 * That is a quadratic assignment, which annealing over swaps solves well enough. */
#include "models/pooled/pooled.h"

#include <math.h>
#include <string.h>

#include "base/threads.h"
#include "numeric/blas.h"
#include "numeric/dense.h"

enum {
    N_TEMPERATURES = 120,
    MAX_CLIMBS = 50,
    MAX_ANNEALINGS = 20,
    PAIRS_TO_ANNEAL = 20000 /* Small problems are annealed again until they have cost this much. */
};

/* Temperatures, in units of the typical gain of a random swap. */
static const double HOTTEST = 1.5, COLDEST = 0.02;

/* A swap that gains less may differ from none by rounding alone. */
static const double LEAST_GAIN = 1e-4;

unnorm_status un_pooled_dependence(const unnorm_model *model, un_view *view, double *dependence) {
    const int64_t k = model->sizes[POOLED_N_FILTERS], m = model->sizes[UN_N_COMPONENTS];
    UN_ARENA(arena);
    const un_pooled_state state = {
        .n_filters = k,
        .n_components = m,
        .w =
            un_as_reals(k * m, un_values(model, POOLED_WHITENED_FILTERS), view->precision, &arena)};
    const un_summand summand = {
        .add = un_pooled_kernels_for(view->precision)->magnitudes,
        .state = &state,
        .length = k * (k + 1),
        .needs = {.flops_per_row = 2 * (double)k * (double)(m + k + 2), .panels = 2 * k}};
    double *moments = un_vector(&arena, summand.length), *deviations = un_vector(&arena, k);
    UN_TRY(arena.status);
    UN_TRY(un_sum_rows(view, &summand, moments));
    const double *means = moments + k * k;
    for (int64_t i = 0; i < k; i++) {
        deviations[i] = sqrt(moments[i * k + i] - means[i] * means[i]);
        for (int64_t j = 0; j <= i; j++) {
            const double correlation =
                (moments[i * k + j] - means[i] * means[j]) / (deviations[i] * deviations[j]);
            dependence[i * k + j] = dependence[j * k + i] = i == j                   ? 1
                                                            : fabs(correlation) <= 2 ? correlation
                                                                                     : 0;
        }
    }
    return UNNORM_OK;
}

typedef struct assignment {
    int64_t k;
    const double *dependence;
    un_sparse sharing; /* A, without its diagonal, and with a largest entry of 1. */
    int64_t *order;
} assignment;

static unnorm_status find_sharing(const unnorm_model *model, un_arena *arena, un_sparse *sharing) {
    const int64_t k = model->sizes[POOLED_N_FILTERS];
    const double *pooling = un_values(model, POOLED_POOLING);
    double *shared = un_matrix(arena, k, k);
    UN_TRY(arena->status);
    un_gemm_f64(UN_AT_B, k, k, model->sizes[POOLED_N_POOLS], pooling, pooling, 0, shared);
    for (int64_t i = 0; i < k; i++)
        shared[i * k + i] = 0;
    UN_TRY(un_sparse_of(k, k, shared, arena, sharing));
    const int64_t count = un_count_nonzeros(sharing);
    un_scale(count, 1 / un_largest(count, sharing->values), sharing->values);
    return UNNORM_OK;
}

/* What the neighbours of `place` gain if it takes the filter that is at `other`. */
static double gain_at(const assignment *a, int64_t place, int64_t other) {
    const double *leaving = a->dependence + a->order[place] * a->k;
    const double *coming = a->dependence + a->order[other] * a->k;
    double gain = 0;
    for (int64_t e = a->sharing.starts[place]; e < a->sharing.starts[place + 1]; e++) {
        const int64_t neighbor = a->sharing.columns[e], filter = a->order[neighbor];
        if (neighbor != other)
            gain += a->sharing.values[e] * (coming[filter] - leaving[filter]);
    }
    return gain;
}

static double gain_of_swap(const assignment *a, int64_t i, int64_t j) {
    return gain_at(a, i, j) + gain_at(a, j, i);
}

/* Offers every swap once. At temperature 0 it takes only those that gain. Returns if any was. */
static bool sweep(const assignment *a, double temperature, un_random *random) {
    bool swapped = false;
    for (int64_t i = 0; i < a->k; i++) {
        for (int64_t j = 0; j < i; j++) {
            const double least =
                temperature > 0 ? temperature * log(un_random_uniform(random)) : LEAST_GAIN;
            if (gain_of_swap(a, i, j) > least) {
                const int64_t filter = a->order[i];
                a->order[i] = a->order[j];
                a->order[j] = filter;
                swapped = true;
            }
        }
    }
    return swapped;
}

/* Takes the swaps that gain, until there are none. Returns whether there were any. */
static bool climb(const assignment *a) {
    int n_sweeps = 0;
    while (n_sweeps < MAX_CLIMBS && sweep(a, 0, NULL))
        n_sweeps++;
    return n_sweeps > 0;
}

static double worth_of(const assignment *a) {
    double worth = 0;
    for (int64_t i = 0; i < a->k; i++)
        for (int64_t e = a->sharing.starts[i]; e < a->sharing.starts[i + 1]; e++)
            worth += a->sharing.values[e] *
                     a->dependence[a->order[i] * a->k + a->order[a->sharing.columns[e]]];
    return worth / 2;
}

static unnorm_status anneal(const assignment *a, un_random *random) {
    double squares = 0;
    for (int64_t i = 0; i < a->k; i++)
        for (int64_t j = 0; j < i; j++)
            squares += pow(gain_of_swap(a, i, j), 2);
    const double typical = sqrt(2 * squares) / (double)a->k;
    for (int step = 0; typical > LEAST_GAIN && step < N_TEMPERATURES; step++) {
        UN_TRY(un_poll());
        sweep(a, typical * HOTTEST * pow(COLDEST / HOTTEST, step / (N_TEMPERATURES - 1.0)), random);
    }
    return UNNORM_OK;
}

/* Pools of unequal sizes trap a single annealing more often than not. */
static unnorm_status search(const assignment *a, un_random *random, un_arena *arena) {
    int64_t *best = un_take(arena, a->k, sizeof *best);
    UN_TRY(arena->status);
    const int64_t n_tries = un_min(MAX_ANNEALINGS, un_divide_up(PAIRS_TO_ANNEAL, a->k * a->k));
    double most = 0;
    for (int64_t i = 0; i < n_tries; i++) {
        UN_TRY(anneal(a, random));
        climb(a);
        const double worth = worth_of(a);
        if (i == 0 || worth > most + LEAST_GAIN) {
            most = worth;
            memcpy(best, a->order, (size_t)a->k * sizeof *best);
        }
    }
    memcpy(a->order, best, (size_t)a->k * sizeof *best);
    return UNNORM_OK;
}

unnorm_status un_pooled_arrange(unnorm_model *model, un_view *view, un_random *random,
                                bool *changed) {
    const int64_t k = model->sizes[POOLED_N_FILTERS];
    UN_ARENA(arena);
    double *dependence = un_matrix(&arena, k, k);
    assignment a = {.k = k, .dependence = dependence, .order = un_take(&arena, k, sizeof(int64_t))};
    UN_TRY(find_sharing(model, &arena, &a.sharing));
    UN_TRY(un_pooled_dependence(model, view, dependence));
    for (int64_t i = 0; i < k; i++)
        a.order[i] = i;
    if (random)
        UN_TRY(un_comm_check(&view->dataset->comm, search(&a, random, &arena)));
    *changed = random || climb(&a);
    return un_reorder_rows(k, model->sizes[UN_N_COMPONENTS], a.order,
                           un_values(model, POOLED_WHITENED_FILTERS));
}
