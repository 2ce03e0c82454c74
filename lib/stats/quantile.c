/* Positive doubles sort as their bits do, so each pass fixes the next few bits of the answer from a
 * histogram of the values that share the bits found so far. */
#include "stats/quantile.h"

#include <math.h>
#include <string.h>

enum {
    DIGIT_BITS = 12,
    N_BINS = 1 << DIGIT_BITS,
    N_DIGITS = 3
};

typedef struct search {
    const un_row_function *statistic;
    uint64_t prefix;
    int n_open_bits; /* Those after the prefix. */
} search;

static unnorm_status add_histogram(const void *state, const un_tile *tile, double *histogram) {
    const search *s = state;
    const double *weights = tile->weights;
    double *values = tile->scratch;
    un_tile rest = *tile;
    rest.scratch = values + tile->lanes;
    UN_TRY(s->statistic->apply(s->statistic->state, &rest, values));
    for (int64_t i = 0; i < tile->n_rows; i++) {
        uint64_t bits = 0;
        memcpy(&bits, &values[i], sizeof bits);
        if (values[i] > 0 && bits >> s->n_open_bits == s->prefix)
            histogram[(bits >> (s->n_open_bits - DIGIT_BITS)) % N_BINS] += weights[i];
    }
    return UNNORM_OK;
}

unnorm_status un_positive_quantile(un_view *view, const un_row_function *statistic, double share,
                                   double *quantile) {
    UN_ARENA(arena);
    double *histogram = un_vector(&arena, N_BINS);
    UN_TRY(arena.status);
    search s = {.statistic = statistic, .n_open_bits = 63};
    un_summand summand = {
        .add = add_histogram, .state = &s, .length = N_BINS, .needs = statistic->needs};
    summand.needs.panels++;

    double wanted = 0; /* The weight still to be passed. */
    for (int digit = 0; digit < N_DIGITS; digit++) {
        UN_TRY(un_sum_rows(view, &summand, histogram));
        for (int bin = 0; digit == 0 && bin < N_BINS; bin++)
            wanted += share * (1 - 1e-12) * histogram[bin];
        uint64_t found = 0;
        double passed = 0, before = 0;
        for (int bin = 0; bin < N_BINS && (passed == 0 || passed < wanted); bin++) {
            if (histogram[bin] > 0) {
                found = (uint64_t)bin;
                before = passed;
                passed += histogram[bin];
            }
        }
        wanted -= before;
        s.prefix = s.prefix << DIGIT_BITS | found;
        s.n_open_bits -= DIGIT_BITS;
    }
    const uint64_t bits = s.prefix << s.n_open_bits;
    memcpy(quantile, &bits, sizeof bits);
    return UNNORM_OK;
}
