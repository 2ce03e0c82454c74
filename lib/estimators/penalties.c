#include "estimators/penalties.h"

#include <float.h>
#include <math.h>

#include "core/parameters.h"
#include "numeric/dense.h"

enum {
    PATIENCE = 5
};

unnorm_status un_check_at_least(const char *name, double value, double least) {
    if (!(value >= least && value <= DBL_MAX))
        return UN_FAIL(UNNORM_ERROR_ARGUMENT, "%s must be finite and at least %g, not %g", name,
                       least, value);
    return UNNORM_OK;
}

unnorm_status un_list_penalties(un_penalties *l1, const double *penalties, int64_t length) {
    UN_TRY(un_check_range("the number of penalties", length, 0, UN_MOST_PENALTIES));
    if (length > 0)
        UN_REQUIRE(penalties);
    for (int64_t i = 0; i < length; i++)
        UN_TRY(un_check_at_least("the l1 penalty alpha", penalties[i], 0));
    int64_t order[UN_MOST_PENALTIES];
    UN_TRY(un_order_falling(length, penalties, order));
    for (int64_t i = 0; i < length; i++)
        l1->values[i] = penalties[order[i]];
    l1->count = length;
    l1->ratio = 0;
    return UNNORM_OK;
}

unnorm_status un_space_penalties(un_penalties *l1, int64_t count, double ratio) {
    UN_TRY(un_check_range("n_penalties", count, 2, UN_MOST_PENALTIES));
    if (!(ratio > 0 && ratio < 1))
        return UN_FAIL(UNNORM_ERROR_ARGUMENT, "ratio must lie between 0 and 1, not %g", ratio);
    l1->count = count;
    l1->ratio = ratio;
    return UNNORM_OK;
}

double un_penalty_at(const un_penalties *l1, double largest, int64_t at) {
    return l1->ratio > 0 ? largest * pow(l1->ratio, (double)at / (double)(l1->count - 1))
                         : l1->values[at];
}

un_path un_path_make(int64_t count, int64_t d, un_arena *arena) {
    return (un_path){.penalties = un_vector(arena, count),
                     .ebic = un_vector(arena, count),
                     .n_edges = un_vector(arena, count),
                     .entry_penalties = un_matrix(arena, d, d)};
}

static double log_binomial(int64_t n, int64_t k) {
    double sum = 0;
    for (int64_t i = 0; i < un_min(k, n - k); i++)
        sum += log((double)(n - i) / (double)(i + 1));
    return sum;
}

double un_ebic_price(const un_penalties *l1, double n, int64_t d, int64_t n_edges, int64_t n_free) {
    return (double)n_free * log(n) + 2 * l1->ebic_gamma * log_binomial(d * (d - 1) / 2, n_edges);
}

bool un_is_past_best(const un_path *path) {
    int64_t n_growths = 0;
    for (int64_t at = path->chosen + 1; at < path->length; at++)
        n_growths += path->n_edges[at] > path->n_edges[at - 1];
    return n_growths >= PATIENCE;
}

unnorm_status un_check_held_at_zero(const unnorm_model *model, const double *theta) {
    const un_held held = un_held_of(model);
    for (int64_t i = 0; i < held.count; i++)
        if (theta[un_held_index(held, i)] != 0)
            return UN_FAIL(UNNORM_ERROR_UNSUPPORTED,
                           "under an l1 penalty, coefficients can be held only at 0; drop the "
                           "penalty, or release coefficient %" PRId64,
                           un_held_index(held, i));
    return UNNORM_OK;
}
