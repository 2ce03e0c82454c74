/* Codes under the Cauchy prior, by accelerated descent from v = 0. The cost is not convex, so they
 * are the minimum that this descent leads to.
 *
 * With w = 2α/(σ² + v²), the gradient is g = w v − A(x − Aᵀv). A parabola of curvature w lies above
 * the penalty and one of curvature L, the largest eigenvalue of AAᵀ, above the error, so the step
 * −g/(L + w) cannot raise the cost. For balanced atoms, each has its own L, in proportion to its
 * squared length. Momentum is dropped whenever it points uphill. Rows descend
 * side by side, and one that arrives gives its lane to the next. */
#include <string.h>

#include "models/sparse/panel_sums_vector.h"

/* On the gradient, as a share of |x|. */
#define TOLERANCE BY_PRECISION(1e-10, 1e-6F)

enum {
    MOST_STEPS = 20000,
    IDLE = -1
};

typedef struct descent {
    const un_coder *coder;
    un_tile block; /* Only its width matters. */
    vec *x, *residual;
    vec *v, *ahead, *q, *arrived; /* The gradient is taken `ahead` of v, by the momentum. */
    vec *age, *slope;             /* Steps since the momentum was dropped; the largest |g|. */
    int64_t rows[UN_CAUCHY_BLOCK], n_steps[UN_CAUCHY_BLOCK];
    real tolerances[UN_CAUCHY_BLOCK];
} descent;

/* Replaces a panel of Aᵀv by x − Aᵀv, which is 0 in missing cells. */
static void subtract_from(const vec *x, int64_t n_vecs, vec *fitted) {
    for (int64_t i = 0; i < n_vecs; i++)
        fitted[i] = vec_where(vec_is_missing(x[i]), vec_all(0), x[i] - fitted[i]);
}

UN_INLINE vec allowed(const un_coder *coder, vec v) {
    return coder->non_negative ? vec_max(v, vec_all(0)) : v;
}

/* Leaves the point where `slope` was measured in `arrived`. */
static void step(descent *s) {
    const un_coder *coder = s->coder;
    const int64_t d = coder->d, k = coder->k, n = tile_vecs(&s->block);
    const real alpha = (real)coder->alpha,
               variance = (real)(coder->cauchy_scale * coder->cauchy_scale);
    vec *y = s->ahead;
    s->ahead = s->arrived;
    s->arrived = y;
    multiply(&s->block, coder->columns, d, k, y, s->residual);
    subtract_from(s->x, d * n, s->residual);
    multiply(&s->block, coder->atoms, k, d, s->residual, s->q);
    const real *units = coder->units, *bounds = coder->bounds;
    for (int64_t i = 0; i < n; i++) {
        vec slope = vec_all(0), climb = vec_all(0);
        for (int64_t a = 0, at = i; a < k; a++, at += n) {
            const vec w = 2 * alpha / (variance + y[at] * y[at]), curvature = bounds[a] + w;
            const vec next = allowed(coder, (s->q[at] + bounds[a] * y[at]) / curvature);
            const vec g = curvature * (y[at] - next);
            slope = vec_max(slope, units[a] * vec_abs(g));
            climb += g * (next - s->v[at]);
            s->q[at] = next;
        }
        s->slope[i] = slope;
        s->age[i] = vec_where(climb > 0, vec_all(0), s->age[i] + 1);
        const vec momentum = s->age[i] / (s->age[i] + 3);
        for (int64_t at = i; at < k * n; at += n) {
            s->ahead[at] = allowed(coder, s->q[at] + momentum * (s->q[at] - s->v[at]));
            s->v[at] = s->q[at];
        }
    }
}

static void load_lane(descent *s, const un_tile *tile, int64_t lane, int64_t row) {
    const un_coder *coder = s->coder;
    const int64_t width = s->block.lanes;
    double square = 0;
    for (int64_t j = 0; j < coder->d; j++) {
        const real cell = row == IDLE ? 0 : ((const real *)tile->x)[j * tile->lanes + row];
        ((real *)s->x)[j * width + lane] = cell;
        square += isnan(cell) ? 0 : (double)cell * cell;
    }
    for (int64_t a = 0; a < coder->k; a++)
        ((real *)s->v)[a * width + lane] = ((real *)s->ahead)[a * width + lane] = 0;
    ((real *)s->age)[lane] = 0;
    s->rows[lane] = row;
    s->n_steps[lane] = 0;
    s->tolerances[lane] = (real)(TOLERANCE * sqrt(square * fmax(coder->longest, coder->curvature)));
}

static unnorm_status encode(const void *state, const un_tile *tile, void *outputs) {
    const un_coder *coder = state;
    const int64_t d = coder->d, k = coder->k, width = un_min(tile->lanes, UN_CAUCHY_BLOCK);
    descent s = {.coder = coder, .block.lanes = width};
    vec *scratch = tile->scratch;
    vec **panels[] = {&s.x, &s.residual, &s.v, &s.ahead, &s.q, &s.arrived, &s.age, &s.slope};
    const int64_t heights[] = {d, d, k, k, k, k, 1, 1};
    for (int i = 0; i < UN_COUNT(panels); i++)
        *panels[i] = cut_panel(&s.block, &scratch, heights[i]);

    real *codes = outputs;
    memset(codes, 0, sizeof(real) * k * tile->lanes);
    int64_t next = 0, n_arrived = 0;
    for (int64_t lane = 0; lane < width; lane++)
        load_lane(&s, tile, lane, next < tile->n_rows ? next++ : IDLE);
    while (n_arrived < tile->n_rows) {
        step(&s);
        for (int64_t lane = 0; lane < width; lane++) {
            if (s.rows[lane] == IDLE ||
                (((real *)s.slope)[lane] > s.tolerances[lane] && ++s.n_steps[lane] < MOST_STEPS))
                continue;
            for (int64_t a = 0; a < k; a++)
                codes[a * tile->lanes + s.rows[lane]] = ((real *)s.arrived)[a * width + lane];
            n_arrived++;
            load_lane(&s, tile, lane, next < tile->n_rows ? next++ : IDLE);
        }
    }
    return UNNORM_OK;
}

static unnorm_status add(const void *state, const un_tile *tile, double *sum) {
    return encode_and_add(encode, state, tile, sum);
}

const un_cauchy_kernels UN_KERNEL(un_cauchy_kernels) = {.encode = encode, .add = add};
