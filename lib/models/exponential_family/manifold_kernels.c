/* f = η·x − xᵀKx/2 + Σⱼ (aⱼ − 1) log xⱼ on the sphere or the simplex.
 *
 * Derivatives are taken per unit ρⱼ, which is 1 on the sphere and xⱼ on the simplex, so that those
 * of log xⱼ stay finite at a zero: gⱼ = ρⱼ ∂ⱼf and Hⱼₖ = ρⱼρₖ ∂ⱼ∂ₖf. With ξ = x/ρ, the terms of the
 * loss in all the space's directions add up to
 *
 *     J = gᵀAg/2 + tr AH + v·g        A = diag(D) − sξᵀ − ξsᵀ
 *
 * | Geometry           | Dⱼ    | sⱼ             | vⱼ                                       |
 * | Sphere             | 1     | xⱼ/2           | −(d − 1) xⱼ                              |
 * | Simplex, weight h  | 4h/xⱼ | 2h             | 4h (1/xⱼ − d) + 4 (∂ⱼh − x·∇h)           |
 * | Simplex, log-ratio | Iⱼ    | Iⱼxⱼ − I·x²/2  | cⱼ − c·x, where cⱼ = Iⱼ (2 − (d + 2) xⱼ) |
 *
 * where Iⱼ is 0 for the last column and 1 for the others. */
#include "data/kernel.h"
#include "models/exponential_family/manifold.h"
#include "numeric/blas.h"
#include "numeric/dense.h"

#if UN_REAL_BITS == 64

/* A value for each term, from panels of d variables. That of ηⱼ is linearⱼ, that of Kⱼₖ is
 * −(zⱼxₖ + zₖxⱼ), that of Kⱼⱼ is −(zⱼxⱼ + diagonalⱼ), and that of aⱼ is logsⱼ. */
typedef struct term_values {
    vec *linear, *z, *diagonal, *logs;
} term_values;

typedef struct work {
    const un_manifold *model;
    const un_manifold_layout *layout;
    const un_tile *tile;
    int64_t n;
    const vec *x;
    vec *kx, *g;
    vec *d, *s, *v; /* The geometry. */
    term_values values;
    vec *spare;      /* Three variables. */
    vec *rest;       /* The panels that the caller added to the needs. */
    double *square;  /* (n_coupled + 2)² */
    double *by_term; /* n_terms */
} work;

static work cut_work(const un_family *family, const un_tile *tile, int64_t n_more_panels) {
    const un_manifold_layout *layout = &family->manifold->layout;
    work w = {family->manifold, layout, tile, tile_vecs(tile), tile->x, .rest = tile->scratch};
    vec **panels[] = {
        &w.kx,         &w.g, &w.d, &w.s, &w.v, &w.values.linear, &w.values.z, &w.values.diagonal,
        &w.values.logs};
    for (int k = 0; k < UN_COUNT(panels); k++)
        *panels[k] = cut_panel(tile, &w.rest, layout->d);
    w.spare = cut_panel(tile, &w.rest, 3);
    w.square = (double *)(w.rest + n_more_panels * w.n);
    w.by_term = w.square + (layout->n_coupled + 2) * (layout->n_coupled + 2);
    return w;
}

UN_INLINE vec rho_at(const work *w, int64_t at) {
    return w->layout->on_simplex ? w->x[at] : vec_all(1);
}

UN_INLINE vec xi_at(const work *w, int64_t at) {
    return w->layout->on_simplex ? vec_all(1) : w->x[at];
}

UN_INLINE double eta_of(const work *w, int64_t j) {
    return j < w->layout->n_linear ? w->model->linear[j] : 0;
}

UN_INLINE double exponent_of(const work *w, int64_t j) {
    return j < w->layout->n_logs ? w->model->exponents[j] : 0;
}

static void multiply_by_precision(const work *w) {
    const int64_t m = w->layout->n_coupled;
    if (m > 0)
        multiply(w->tile, w->model->precision, m, m, w->x, w->kx);
    un_fill((w->layout->d - m) * w->tile->lanes, 0, (double *)(w->kx + m * w->n));
}

static double lane_sum(const work *w, const vec *variable) {
    vec sum = vec_all(0);
    for (int64_t i = 0; i < w->n; i++)
        sum += variable[i];
    return vec_sum(sum);
}

/* Leaves the sum over lanes of each term's value in `by_term`. */
static void sum_terms(const work *w) {
    const un_manifold_layout *layout = w->layout;
    const int64_t m = layout->n_coupled, n = w->n;
    for (int64_t j = 0; j < layout->n_linear; j++)
        w->by_term[j] = lane_sum(w, w->values.linear + j * n);
    un_fill(m * m, 0, w->square);
    if (m > 0)
        add_outer(w->tile, w->values.z, m, w->x, m, w->square);
    for (int64_t j = 0; j < m; j++) {
        double *row = w->by_term + un_coupling_at(layout, j, 0);
        row[j] = -w->square[j * m + j] - lane_sum(w, w->values.diagonal + j * n);
        for (int64_t k = j + 1; k < m; k++)
            row[k] = -w->square[j * m + k] - w->square[k * m + j];
    }
    for (int64_t j = 0; j < layout->n_logs; j++)
        w->by_term[layout->logs_at + j] = lane_sum(w, w->values.logs + j * n);
}

static void add_statistics(const work *w, double *sum) {
    sum_terms(w);
    un_manifold_fold(w->layout, 1, w->by_term);
    un_add_scaled(w->layout->n_statistics, 1, w->by_term, sum);
}

/* Writes a panel with a variable for each term. */
static void write_terms(const work *w, vec *panel) {
    const un_manifold_layout *layout = w->layout;
    const int64_t n = w->n, lanes = w->tile->lanes;
    const vec *x = w->x, *z = w->values.z;
    un_copy(layout->n_linear * lanes, (const double *)w->values.linear, (double *)panel);
    for (int64_t j = 0; j < layout->n_coupled; j++) {
        vec *row = panel + un_coupling_at(layout, j, 0) * n;
        for (int64_t at = j * n; at < (j + 1) * n; at++)
            row[at] = -z[at] * x[at] - w->values.diagonal[at];
        for (int64_t k = j + 1; k < layout->n_coupled; k++)
            for (int64_t i = 0; i < n; i++)
                row[k * n + i] = -z[j * n + i] * x[k * n + i] - z[k * n + i] * x[j * n + i];
    }
    un_copy(layout->n_logs * lanes, (const double *)w->values.logs,
            (double *)(panel + layout->logs_at * n));
}

/* Leaves log x in `g`, for `backward`. */
static unnorm_status forward(const void *state, const un_tile *tile, void *outputs) {
    const work w = cut_work(state, tile, 0);
    vec *f = outputs;
    multiply_by_precision(&w);
    un_fill(tile->lanes, 0, outputs);
    for (int64_t j = 0; j < w.layout->d; j++) {
        for (int64_t i = 0, at = j * w.n; i < w.n; i++, at++) {
            w.g[at] = w.layout->on_simplex ? vec_log(w.x[at]) : vec_all(0);
            f[i] += (eta_of(&w, j) - w.kx[at] / 2) * w.x[at] + exponent_of(&w, j) * w.g[at];
        }
    }
    return UNNORM_OK;
}

static unnorm_status backward(const void *state, const un_tile *tile, const void *coefficients,
                              double *sum) {
    const work w = cut_work(state, tile, 0);
    const vec *c = coefficients;
    for (int64_t j = 0; j < w.layout->d; j++) {
        for (int64_t i = 0, at = j * w.n; i < w.n; i++, at++) {
            w.values.linear[at] = c[i] * w.x[at];
            w.values.z[at] = c[i] * w.x[at] / 2;
            w.values.diagonal[at] = vec_all(0);
            w.values.logs[at] = c[i] * w.g[at];
        }
    }
    add_statistics(&w, sum);
    return UNNORM_OK;
}

/* ψ = η − Kx + (a − 1)/x */
static unnorm_status score(const void *state, const un_tile *tile, void *outputs) {
    const work w = cut_work(state, tile, 0);
    vec *psi = outputs;
    multiply_by_precision(&w);
    for (int64_t j = 0; j < w.layout->d; j++)
        for (int64_t at = j * w.n; at < (j + 1) * w.n; at++)
            psi[at] = eta_of(&w, j) - w.kx[at] + exponent_of(&w, j) / rho_at(&w, at);
    return UNNORM_OK;
}

static void sphere_geometry(const work *w) {
    for (int64_t at = 0; at < w->layout->d * w->n; at++) {
        w->d[at] = vec_all(1);
        w->s[at] = w->x[at] / 2;
        w->v[at] = (double)(1 - w->layout->d) * w->x[at];
    }
}

/* Below its cap, h is a power of the root of the least share. Shares that tie divide its slope. */
static void weighted_geometry(const un_family *family, const work *w) {
    const int64_t d = w->layout->d, n = w->n;
    un_family_weigh(family, w->tile, 0, (double *)w->spare);
    for (int64_t i = 0; i < n; i++) {
        const vec h = w->spare[i], room = w->spare[2 * n + i];
        const vec rise = vec_where(room < family->weight.cap, family->weight.power / 2 * h,
                                   vec_all(0)); /* x·∇h */
        vec least = w->x[i], n_tied = vec_all(0);
        for (int64_t at = i; at < d * n; at += n)
            least = vec_where(w->x[at] < least, w->x[at], least);
        for (int64_t at = i; at < d * n; at += n)
            n_tied += vec_where(w->x[at] == least, vec_all(1), vec_all(0));
        for (int64_t at = i; at < d * n; at += n) {
            const vec slope = vec_where(w->x[at] == least, rise / least / n_tied, vec_all(0));
            w->d[at] = 4 * h / w->x[at];
            w->s[at] = 2 * h;
            w->v[at] = w->d[at] - 4 * (double)d * h + 4 * (slope - rise);
        }
    }
}

static void log_ratio_geometry(const work *w) {
    const int64_t d = w->layout->d, n = w->n, last = (d - 1) * n;
    for (int64_t i = 0; i < n; i++) {
        vec squares = vec_all(0), along = vec_all(0);
        for (int64_t at = i; at < d * n; at += n) {
            w->d[at] = vec_all(at < last);
            w->s[at] = w->d[at] * w->x[at];
            w->v[at] = w->d[at] * (2 - (double)(d + 2) * w->x[at]);
            squares += w->s[at] * w->x[at];
            along += w->v[at] * w->x[at];
        }
        for (int64_t at = i; at < d * n; at += n) {
            w->s[at] -= squares / 2;
            w->v[at] -= along;
        }
    }
}

static void find_geometry(const un_family *family, const work *w) {
    if (!w->layout->on_simplex)
        sphere_geometry(w);
    else if (w->model->in_log_ratios)
        log_ratio_geometry(w);
    else
        weighted_geometry(family, w);
}

/* g = ρ ∘ (η − Kx) + a − 1 */
static void find_slopes(const work *w) {
    multiply_by_precision(w);
    for (int64_t j = 0; j < w->layout->d; j++)
        for (int64_t at = j * w->n; at < (j + 1) * w->n; at++)
            w->g[at] = rho_at(w, at) * (eta_of(w, j) - w->kx[at]) + exponent_of(w, j);
}

/* Gives each term its part of ∇J, which is (Ag + v)·g + tr AH for that term's own g and H, times
 * `weights`. Returns the weighted sum of gᵀAg/2. */
static double find_gradient(const work *w, const vec *weights) {
    const int64_t end = w->layout->d * w->n;
    vec total = vec_all(0);
    for (int64_t i = 0; i < w->n; i++) {
        vec s_g = vec_all(0), xi_g = vec_all(0);
        for (int64_t at = i; at < end; at += w->n) {
            s_g += w->s[at] * w->g[at];
            xi_g += xi_at(w, at) * w->g[at];
        }
        for (int64_t at = i; at < end; at += w->n) {
            const vec rho = rho_at(w, at), weight = weights[i];
            const vec a_g = w->d[at] * w->g[at] - w->s[at] * xi_g - xi_at(w, at) * s_g;
            const vec y = a_g + w->v[at];
            total += weight * a_g * w->g[at];
            w->values.linear[at] = weight * rho * y;
            w->values.z[at] = weight * rho * (y - 2 * w->s[at]);
            w->values.diagonal[at] = weight * rho * rho * w->d[at];
            w->values.logs[at] = weight * (y - w->d[at] + 2 * w->s[at]);
        }
    }
    return vec_sum(total) / 2;
}

/* J is quadratic in the terms' coefficients, so it is their product with ∇J, less gᵀAg/2. */
static unnorm_status score_matching(const void *state, const un_tile *tile, double *sum) {
    const un_family *family = state;
    const work w = cut_work(family, tile, 0);
    find_geometry(family, &w);
    find_slopes(&w);
    sum[0] -= find_gradient(&w, tile->weights);
    sum_terms(&w);
    sum[0] += un_dot(w.layout->n_terms, w.model->linear, w.by_term);
    un_manifold_fold(w.layout, 1, w.by_term);
    if (family->with_gradient)
        un_add_scaled(w.layout->n_statistics, 1, w.by_term, sum + 1);
    return UNNORM_OK;
}

static unnorm_status row_gradients(const void *state, const un_tile *tile, void *outputs) {
    const un_family *family = state;
    const int64_t p = family->n_statistics;
    const work w = cut_work(family, tile, p + family->d);
    find_geometry(family, &w);
    find_slopes(&w);
    un_fill(tile->lanes, 1, (double *)w.spare);
    find_gradient(&w, w.spare);
    write_terms(&w, w.rest);
    un_manifold_fold(w.layout, tile->lanes, (double *)w.rest);
    un_copy(p * tile->lanes, (const double *)w.rest, outputs);
    return UNNORM_OK;
}

/* Where the terms have the statistic in a slot of column j: each Kⱼₖ, then any ηⱼ, then any aⱼ. */
static int64_t term_in_slot(const un_manifold_layout *layout, int64_t j, int64_t slot) {
    const int64_t m = j < layout->n_coupled ? layout->n_coupled : 0;
    if (slot < m)
        return un_coupling_at(layout, un_min(j, slot), un_max(j, slot));
    return slot == m && j < layout->n_linear ? j : layout->logs_at + j;
}

/* Subtracts Dⱼ gⱼgⱼᵀ, for the few terms whose gⱼ is not zero. */
static void subtract_column(const work *w, int64_t j, const vec *weights, double *sum) {
    const un_manifold_layout *layout = w->layout;
    const int64_t n = w->n, m = j < layout->n_coupled ? layout->n_coupled : 0;
    const int64_t side = m + (j < layout->n_linear) + (j < layout->n_logs);
    vec *slots = w->rest;
    for (int64_t i = 0, at = j * n; i < n; i++, at++) {
        const vec root = vec_sqrt(weights[i] * w->d[at]), unit = root * rho_at(w, at);
        for (int64_t k = 0; k < m; k++)
            slots[k * n + i] = -unit * w->x[k * n + i];
        if (j < layout->n_linear)
            slots[m * n + i] = unit;
        if (j < layout->n_logs)
            slots[(side - 1) * n + i] = root;
    }
    un_fill(side * side, 0, w->square);
    add_outer(w->tile, slots, side, slots, side, w->square);
    for (int64_t a = 0; a < side; a++) {
        double *row = sum + term_in_slot(layout, j, a) * layout->n_terms;
        for (int64_t b = 0; b < side; b++)
            row[term_in_slot(layout, j, b)] -= w->square[a * side + b];
    }
}

/* Writes each term's y·g, times a factor for each lane. A `y` of NULL stands for ξ. */
static void write_slopes_along(const work *w, const vec *y, const vec *factors, vec *panel) {
    for (int64_t j = 0; j < w->layout->d; j++) {
        for (int64_t i = 0, at = j * w->n; i < w->n; i++, at++) {
            w->values.logs[at] = factors[i] * (y ? y[at] : xi_at(w, at));
            w->values.linear[at] = w->values.z[at] = rho_at(w, at) * w->values.logs[at];
            w->values.diagonal[at] = vec_all(0);
        }
    }
    write_terms(w, panel);
}

/* Γ = E [Σⱼ Dⱼ gⱼgⱼᵀ − (s·g)(ξ·g)ᵀ − (ξ·g)(s·g)ᵀ], so only one product a row is dense. It is
 * symmetric where s is a multiple of ξ. */
static unnorm_status add_form(const void *state, const un_tile *tile, double *sum) {
    const un_family *family = state;
    const int64_t p = family->manifold->layout.n_terms;
    const work w = cut_work(family, tile, 2 * p);
    const vec *weights = tile->weights;
    vec *factors = w.spare + w.n;
    find_geometry(family, &w);
    un_fill(family->d * tile->lanes, 0, (double *)w.g);
    find_gradient(&w, weights);
    sum_terms(&w);
    un_add_scaled(p, 1, w.by_term, sum + p * p);
    for (int64_t j = 0; j < family->d; j++)
        subtract_column(&w, j, weights, sum);
    if (w.model->in_log_ratios) {
        un_fill(tile->lanes, 2, (double *)factors);
        write_slopes_along(&w, w.s, weights, w.rest);
        write_slopes_along(&w, NULL, factors, w.rest + p * w.n);
        add_outer(tile, w.rest, p, w.rest + p * w.n, p, sum);
        return UNNORM_OK;
    }
    for (int64_t i = 0; i < w.n; i++) {
        factors[i] = vec_sqrt(weights[i]);
        if (w.layout->on_simplex)
            factors[i] *= vec_sqrt(2 * w.s[i]);
    }
    write_slopes_along(&w, NULL, factors, w.rest);
    un_add_gram_f64(p, tile->lanes, (const double *)w.rest, sum);
    return UNNORM_OK;
}

const un_manifold_kernels UN_KERNEL(un_manifold_kernels) = {
    .energy = {.forward = forward, .backward = backward, .score = score},
    .score_matching = score_matching,
    .add_blocks = add_form,
    .row_gradients = row_gradients,
};

#else
const un_manifold_kernels UN_KERNEL(un_manifold_kernels) = {0};
#endif
