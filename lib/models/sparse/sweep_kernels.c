/* The lasso's codes for a few atoms, by coordinate descent on a vector of rows at a time.
 *
 * With q = A(x − Aᵀv) and G = AAᵀ, the best vₐ given the rest is (qₐ + Gₐₐvₐ)/Gₐₐ once its
 * numerator is shrunk by α. Sweeps go on until they change nothing beyond rounding. Where that is
 * slow, or a cell is missing, the tile goes to the active-set search. */
#include "models/sparse/panel_sums_vector.h"

/* Turns correlations Ax, which are `stride` apart, into codes. Says whether they converged. */
static bool sweep(const un_coder *coder, const real *inverse_squares, int64_t stride, vec *panel) {
    const int64_t k = coder->k, pitch = coder->search->k_pitch;
    const real *gram = coder->search->gram;
    const vec above = vec_all((real)coder->alpha);
    const vec below = coder->non_negative ? vec_all(-INFINITY) : -above;
    vec q[UN_MOST_SWEPT_ATOMS], v[UN_MOST_SWEPT_ATOMS], row_size = vec_all(0);
    for (int64_t a = 0; a < k; a++) {
        q[a] = panel[a * stride];
        v[a] = vec_all(0);
        row_size += vec_abs(q[a]);
    }
    if (!isfinite(vec_sum(row_size)))
        return false;
    const vec rounding = 4 * BY_PRECISION(DBL_EPSILON, FLT_EPSILON) * row_size;
    /* This many sweeps cost about half as much as searching the same rows. */
    for (int64_t left = 250 * (int64_t)VEC_WIDTH / (k + 6); left > 0; left--) {
        vec moved = vec_all(0);
        for (int64_t a = 0; a < k; a++) {
            const real *couplings = gram + a * pitch;
            const vec pull = q[a] + couplings[a] * v[a];
            const vec best = (pull - vec_min(vec_max(pull, below), above)) * inverse_squares[a];
            const vec step = best - v[a];
            for (int64_t b = 0; b < k; b++)
                q[b] -= couplings[b] * step;
            v[a] = best;
            moved += vec_abs(step);
        }
        if (vec_sum(vec_max(vec_all(0), (real)coder->longest * moved - rounding)) == 0) {
            for (int64_t a = 0; a < k; a++)
                panel[a * stride] = v[a];
            return true;
        }
    }
    return false;
}

static bool find_codes(const un_coder *coder, const un_tile *tile, vec *codes) {
    real inverse_squares[UN_MOST_SWEPT_ATOMS];
    for (int64_t a = 0; a < coder->k; a++) {
        const real square = ((const real *)coder->search->gram)[a * (coder->search->k_pitch + 1)];
        if (!isnormal(square))
            return false;
        inverse_squares[a] = 1 / square;
    }
    multiply(tile, coder->atoms, coder->k, coder->d, tile->x, codes);
    for (int64_t i = 0; i < tile_vecs(tile); i++)
        if (!sweep(coder, inverse_squares, tile_vecs(tile), codes + i))
            return false;
    return true;
}

static unnorm_status encode(const void *state, const un_tile *tile, void *outputs) {
    const un_coder *coder = state;
    return find_codes(coder, tile, outputs)
               ? UNNORM_OK
               : UN_KERNEL(un_lasso_kernels).encode(coder->search, tile, outputs);
}

static unnorm_status add(const void *state, const un_tile *tile, double *sum) {
    return encode_and_add(encode, state, tile, sum);
}

const un_sweep_kernels UN_KERNEL(un_sweep_kernels) = {.encode = encode, .add = add};
