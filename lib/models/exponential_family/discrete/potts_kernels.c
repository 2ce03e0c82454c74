/* One column's conditional. Here the lanes of a vector are its states, and not rows. */
#include "models/exponential_family/discrete/discrete.h"
#include "numeric/vector.h"

#if UN_REAL_BITS == 64

/* Both take `width` vecs of each row, from vec `first` on. */
UN_INLINE void gather_logits(const un_potts_column *c, int64_t first, int width) {
    const int64_t length = c->row_length / VEC_WIDTH;
    const int32_t *places = c->places;
    const double *table = c->couplings + first * VEC_WIDTH;
    for (int64_t group = 0; group < c->n_groups; group++) {
        vec *logits = (vec *)c->residuals + first;
        for (int64_t i = 0; i < c->n_rows; i++, logits += length, places += UN_POTTS_GROUP) {
            const vec *before = group == 0 ? (const vec *)c->field + first : logits;
            vec sums[3];
            for (int v = 0; v < width; v++)
                sums[v] = before[v];
            for (int k = 0; k < UN_POTTS_GROUP; k++)
                for (int v = 0; v < width; v++)
                    sums[v] += ((const vec *)(table + places[k]))[v];
            for (int v = 0; v < width; v++)
                logits[v] = sums[v];
        }
    }
}

UN_INLINE void scatter_residuals(const un_potts_column *c, int64_t first, int width) {
    const int64_t length = c->row_length / VEC_WIDTH, n_rows = c->n_rows, n_groups = c->n_groups;
    const int32_t *places = c->places;
    double *table = c->coupling_gradient + first * VEC_WIDTH;
    for (int64_t group = 0; group < n_groups; group++) {
        const vec *residuals = (const vec *)c->residuals + first;
        for (int64_t i = 0; i < n_rows; i++, residuals += length, places += UN_POTTS_GROUP) {
            vec r[3];
            for (int v = 0; v < width; v++)
                r[v] = residuals[v];
            for (int k = 0; k < UN_POTTS_GROUP; k++) {
                vec *row = (vec *)(table + places[k]);
                for (int v = 0; v < width; v++)
                    row[v] += r[v];
            }
        }
    }
}

static double largest_lane(vec x) {
    double largest = x[0];
    for (int lane = 1; lane < VEC_WIDTH; lane++)
        largest = x[lane] > largest ? x[lane] : largest;
    return largest;
}

/* Turns each row's logits into weight · (probabilities − the indicator of its state). */
static double softmax(const un_potts_column *c, int64_t n_vecs) {
    vec lane_numbers = vec_all(0);
    for (int lane = 0; lane < VEC_WIDTH; lane++)
        lane_numbers[lane] = lane;
    const vec_mask is_state = lane_numbers < (double)(c->q - (n_vecs - 1) * VEC_WIDTH);
    double loss = 0;
    for (int64_t i = 0; i < c->n_rows; i++) {
        double *row = c->residuals + i * c->row_length;
        const int64_t state = (int64_t)(c->states[i] - c->first_state);
        vec *logits = (vec *)row, *last = logits + n_vecs - 1;
        *last = vec_where(is_state, *last, vec_all(row[0]));
        vec peaks = *last, totals = vec_all(0);
        for (int64_t v = 0; v < n_vecs - 1; v++)
            peaks = vec_max(peaks, logits[v]);
        const double peak = largest_lane(peaks), own = row[state];
        for (int64_t v = 0; v < n_vecs; v++) {
            const vec odds = vec_decay(logits[v] - peak);
            logits[v] = v + 1 < n_vecs ? odds : vec_where(is_state, odds, vec_all(0));
            totals += logits[v];
        }
        const double total = vec_sum(totals), weight = c->weights[i];
        loss += weight * (log(total) + peak - own);
        for (int64_t v = 0; v < n_vecs; v++) {
            const vec_mask is_own = lane_numbers == (double)(state - v * VEC_WIDTH);
            logits[v] =
                logits[v] * (weight / total) - vec_where(is_own, vec_all(weight), vec_all(0));
            ((vec *)c->field_gradient)[v] += logits[v];
        }
    }
    return loss;
}

static double conditional(const un_potts_column *c) {
    const int64_t n_vecs = un_divide_up(c->q, VEC_WIDTH), n_whole = n_vecs - n_vecs % 3;
    for (int64_t first = 0; first < n_whole; first += 3)
        gather_logits(c, first, 3);
    for (int64_t first = n_whole; first < n_vecs; first++)
        gather_logits(c, first, 1);
    const double loss = softmax(c, n_vecs);
    for (int64_t first = 0; first < n_whole; first += 3)
        scatter_residuals(c, first, 3);
    for (int64_t first = n_whole; first < n_vecs; first++)
        scatter_residuals(c, first, 1);
    return loss;
}

const un_potts_kernels UN_KERNEL(un_potts_kernels) = {conditional};

#else
const un_potts_kernels UN_KERNEL(un_potts_kernels) = {0};
#endif
