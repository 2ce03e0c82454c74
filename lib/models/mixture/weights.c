#include "models/mixture/weights.h"

#include <float.h>
#include <math.h>
#include <string.h>

#include "numeric/dense.h"

/* What the caller's rounding, perhaps to single precision, may leave of the sum. */
static const double SLACK = 1e-5;

static double sum_of(int64_t n, const double *values) {
    double sum = 0;
    for (int64_t k = 0; k < n; k++)
        sum += values[k];
    return sum;
}

unnorm_status un_check_weights(int64_t n, double *weights) {
    const double sum = sum_of(n, weights);
    if (fabs(sum - 1) > SLACK)
        return UN_FAIL(UNNORM_ERROR_ARGUMENT, "'weights' must sum to 1, not %g", sum);
    if (fabs(sum - 1) > 4 * DBL_EPSILON * (double)n)
        un_scale(n, 1 / sum, weights);
    return UNNORM_OK;
}

void un_update_weights(int64_t n, const double *counts, double *weights, double *gradient) {
    const double total = sum_of(n, counts);
    for (int64_t k = 0; k < n; k++) {
        if (gradient)
            gradient[k] = weights[k] > 0 ? 1 - counts[k] / total / weights[k] : 0;
        weights[k] = counts[k] / total;
    }
}

bool un_project_weights(int64_t n, bool is_fixed, double *weights) {
    for (int64_t k = 0; k < n; k++)
        if (!(weights[k] >= 0))
            return false;
    if (!is_fixed)
        un_scale(n, 1 / sum_of(n, weights), weights);
    return true;
}

int64_t un_heaviest_weight(int64_t n, const double *weights) {
    int64_t heaviest = 0;
    for (int64_t k = 1; k < n; k++)
        heaviest = weights[k] > weights[heaviest] ? k : heaviest;
    return heaviest;
}

unnorm_status un_order_weights(int64_t n, const double *weights, int64_t *order) {
    UN_ARENA(arena);
    double *keys = un_vector(&arena, n);
    UN_TRY(arena.status);
    for (int64_t k = 0; k < n; k++)
        keys[k] = round(weights[k] * 999983);
    return un_order_falling(n, keys, order);
}

int64_t un_draw_component(int64_t n, const double *weights, un_random *random) {
    double rest = un_random_uniform(random);
    int64_t chosen = 0;
    for (int64_t k = 0; k < n && rest > 0; k++) {
        chosen = weights[k] > 0 ? k : chosen;
        rest -= weights[k];
    }
    return chosen;
}

unnorm_status un_fail_out_of_reach(int64_t row) {
    return UN_FAIL(UNNORM_ERROR_DATA,
                   "row %" PRId64 " is so far from every component that its distances overflow",
                   row);
}

void un_labels_from_doubles(int64_t n_rows, int64_t *labels) {
    for (int64_t i = 0; i < n_rows; i++) {
        double label = 0;
        memcpy(&label, labels + i, sizeof label);
        labels[i] = (int64_t)label;
    }
}
