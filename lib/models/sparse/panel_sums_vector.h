/* The terms of un_code_means, from a panel of codes; for kernels only. */
#ifndef UN_MODELS_SPARSE_PANEL_SUMS_VECTOR_H
#define UN_MODELS_SPARSE_PANEL_SUMS_VECTOR_H

#include "data/kernel.h"
#include "models/sparse/sparse.h"

UN_INLINE vec penalty_of(const un_coder *coder, vec v) {
    if (coder->coding != SPARSE_CAUCHY)
        return vec_abs(v);
    const vec u = v / (real)coder->cauchy_scale;
    return vec_log(1 + u * u);
}

/* The coder is unpadded, and the tile's scratch holds 2k + d variables beside the encoder's own. */
static unnorm_status encode_and_add(un_apply_fn *encode, const un_coder *coder, const un_tile *tile,
                                    double *sum) {
    const int64_t d = coder->d, k = coder->k, n = tile_vecs(tile);
    const un_code_means sums = un_code_means_in(sum, k, coder->learning);
    const vec *x = tile->x, *weights = tile->weights;
    vec *scratch = tile->scratch;
    vec *v = cut_panel(tile, &scratch, k), *weighted = cut_panel(tile, &scratch, k);
    vec *filled = cut_panel(tile, &scratch, d);
    un_tile rest = *tile;
    rest.scratch = scratch;
    UN_TRY(encode(coder, &rest, v));

    multiply(tile, coder->columns, d, k, v, filled);
    vec error = vec_all(0), n_observed = vec_all(0), penalty = vec_all(0);
    for (int64_t j = 0; j < d; j++) {
        for (int64_t i = 0, at = j * n; i < n; i++, at++) {
            const vec fitted = filled[at];
            filled[at] = vec_where(vec_is_missing(x[at]), fitted, x[at]);
            error += weights[i] * (filled[at] - fitted) * (filled[at] - fitted);
            n_observed += vec_where(vec_is_missing(x[at]), vec_all(0), weights[i]);
        }
    }
    for (int64_t a = 0; a < k; a++) {
        vec used = vec_all(0);
        for (int64_t i = 0, at = a * n; i < n; i++, at++) {
            penalty += weights[i] * penalty_of(coder, v[at]);
            used += vec_where(v[at] != 0, weights[i], vec_all(0));
            weighted[at] = weights[i] * v[at];
        }
        sums.usage[a] += vec_sum(used);
        sums.squares[a] += lane_dot(tile, weighted + a * n, v + a * n);
    }
    *sums.cost += vec_sum(error) / 2 + coder->alpha * vec_sum(penalty);
    *sums.squared_error += vec_sum(error);
    *sums.n_observed += vec_sum(n_observed);
    if (coder->learning) {
        add_outer(tile, weighted, k, v, k, sums.code_code);
        add_outer(tile, weighted, k, filled, d, sums.code_row);
    }
    return UNNORM_OK;
}

#endif
