/* The pairwise families. With A the couplings and y = Aφ, all columns take one matrix product:
 *
 *     f = Σⱼ (βⱼ·sⱼ + φⱼ·yⱼ/2)        ψⱼ = βⱼ·s′ⱼ + φ′ⱼ·yⱼ        ∂ⱼψⱼ = βⱼ·s″ⱼ + φ″ⱼ·yⱼ
 *
 * | Family    | Links φ      | Own statistics s          | c  |
 * | Gaussians | z            | −z²/2, z                  | −1 |
 * | gamma     | √z           | −z, log z                 | −2 |
 * | von Mises | cos z, sin z | cos z, sin z, cos 2z, ... | 1  |
 */
#include "models/exponential_family/boundary_vector.h"
#include "numeric/dense.h"

#if UN_REAL_BITS == 64

/* A function of one column, with its two derivatives. */
typedef struct jet {
    vec value, first, second;
} jet;

/* One column of the samples in one vec. */
typedef struct cell {
    un_family_name family;
    vec z, phi[2];
} cell;

UN_INLINE jet link_of(const cell *x, int64_t a) {
    const vec phi = x->phi[a];
    switch (x->family) {
    case UN_GAMMA:
        return (jet){phi, 0.5 / phi, -0.25 / (phi * x->z)};
    case UN_VON_MISES:
        return (jet){phi, a == 0 ? -x->phi[1] : x->phi[0], -phi};
    default:
        return (jet){phi, vec_all(1), vec_all(0)};
    }
}

/* cos kz or sin kz, by turning through z again and again. */
UN_INLINE jet harmonic_of(const cell *x, int64_t order, bool is_sine) {
    const double k = (double)order;
    vec cosine = x->phi[0], sine = x->phi[1];
    for (int64_t turn = 1; turn < order; turn++) {
        const vec turned = cosine * x->phi[0] - sine * x->phi[1];
        sine = sine * x->phi[0] + cosine * x->phi[1];
        cosine = turned;
    }
    return is_sine ? (jet){sine, k * cosine, -k * k * sine}
                   : (jet){cosine, -k * sine, -k * k * cosine};
}

UN_INLINE jet own_of(const cell *x, int64_t a) {
    const vec z = x->z;
    switch (x->family) {
    case UN_GAMMA:
        return a == 0 ? (jet){-z, vec_all(-1), vec_all(0)} : (jet){vec_log(z), 1 / z, -1 / (z * z)};
    case UN_VON_MISES:
        return harmonic_of(x, a / 2 + 1, a % 2 == 1);
    default:
        return a == 0 ? (jet){-z * z / 2, -z, vec_all(-1)} : (jet){z, vec_all(1), vec_all(0)};
    }
}

UN_INLINE int64_t all_links(const un_family *s) {
    return s->d * s->pairs.n_links;
}

/* The scratch holds φ, unless that is z itself, then y, a spare panel, and a square matrix. */
UN_INLINE const vec *links_of(const un_family *s, const un_tile *tile) {
    return s->n_private ? tile->scratch : tile->x;
}

UN_INLINE vec *panel_of(const un_family *s, const un_tile *tile, int64_t index) {
    return (vec *)tile->scratch + (s->n_private + index * all_links(s)) * tile_vecs(tile);
}

UN_INLINE cell cell_at(const un_family *s, const un_tile *tile, int64_t j, int64_t i) {
    const int64_t n = tile_vecs(tile), r = s->pairs.n_links;
    const vec *phi = links_of(s, tile) + j * r * n + i;
    return (cell){s->name, ((const vec *)tile->x)[j * n + i], {phi[0], phi[(r - 1) * n]}};
}

static unnorm_status prepare(const un_family *s, const un_tile *tile, bool with_values) {
    (void)with_values;
    const int64_t n = tile_vecs(tile);
    const vec *z = tile->x;
    vec *phi = tile->scratch;
    for (int64_t at = 0; s->name == UN_GAMMA && at < s->d * n; at++)
        phi[at] = vec_sqrt(z[at]);
    for (int64_t j = 0; s->name == UN_VON_MISES && j < s->d; j++) {
        for (int64_t i = 0; i < n; i++) {
            phi[2 * j * n + i] = vec_cos(z[j * n + i]);
            phi[(2 * j + 1) * n + i] = vec_sin(z[j * n + i]);
        }
    }
    return UNNORM_OK;
}

static void couple(const un_family *s, const un_tile *tile) {
    prepare(s, tile, true);
    multiply(tile, s->couplings, all_links(s), all_links(s), links_of(s, tile),
             panel_of(s, tile, 0));
}

/* Column j's share of f, then ψⱼ and ∂ⱼψⱼ. */
UN_INLINE jet energy_at(const un_family *s, const un_tile *tile, const cell *x, int64_t j,
                        int64_t i) {
    const int64_t r = s->pairs.n_links, n_own = s->pairs.n_own;
    jet f = {{0}, {0}, {0}};
    for (int64_t a = 0; a < n_own; a++) {
        const double beta = s->theta[j * n_own + a];
        const jet own = own_of(x, a);
        f.value += beta * own.value;
        f.first += beta * own.first;
        f.second += beta * own.second;
    }
    for (int64_t a = 0; a < r; a++) {
        const vec y = panel_of(s, tile, 0)[(j * r + a) * tile_vecs(tile) + i];
        const jet link = link_of(x, a);
        f.value += y * link.value / 2;
        f.first += y * link.first;
        f.second += y * link.second;
    }
    return f;
}

static unnorm_status forward(const void *state, const un_tile *tile, void *f) {
    const un_family *s = state;
    couple(s, tile);
    un_fill(tile->lanes, 0, f);
    for (int64_t j = 0; j < s->d; j++) {
        for (int64_t i = 0; i < tile_vecs(tile); i++) {
            const cell x = cell_at(s, tile, j, i);
            ((vec *)f)[i] += energy_at(s, tile, &x, j, i).value;
        }
    }
    return UNNORM_OK;
}

static unnorm_status score(const void *state, const un_tile *tile, void *psi) {
    const un_family *s = state;
    couple(s, tile);
    for (int64_t j = 0; j < s->d; j++) {
        for (int64_t i = 0; i < tile_vecs(tile); i++) {
            const cell x = cell_at(s, tile, j, i);
            ((vec *)psi)[j * tile_vecs(tile) + i] = energy_at(s, tile, &x, j, i).first;
        }
    }
    return UNNORM_OK;
}

/* With g in the spare panel, adds c (gⱼφₖᵀ + φⱼgₖᵀ) to each Θⱼₖ of `gradient`. */
static void add_pairs(const un_family *s, const un_tile *tile, double *gradient) {
    const int64_t r = s->pairs.n_links, side = all_links(s);
    double *outer = (double *)panel_of(s, tile, 2), *next = gradient + s->d * s->pairs.n_own;
    un_fill(side * side, 0, outer);
    add_outer(tile, panel_of(s, tile, 1), side, links_of(s, tile), side, outer);
    for (int64_t j = 0; j < s->d; j++)
        for (int64_t k = j + 1; k < s->d; k++)
            for (int64_t row = j * r; row < (j + 1) * r; row++)
                for (int64_t col = k * r; col < (k + 1) * r; col++)
                    *next++ += s->pairs.c * (outer[row * side + col] + outer[col * side + row]);
}

static unnorm_status backward(const void *state, const un_tile *tile, const void *coefficients,
                              double *sum) {
    const un_family *s = state;
    const int64_t n = tile_vecs(tile), n_own = s->pairs.n_own;
    const vec *c = coefficients, *phi = links_of(s, tile);
    for (int64_t own = 0; own < s->d * n_own; own++) {
        const int64_t j = own / n_own, a = own % n_own;
        vec total = vec_all(0);
        for (int64_t i = 0; i < n; i++) {
            const cell x = cell_at(s, tile, j, i);
            total += c[i] * own_of(&x, a).value;
        }
        sum[own] += vec_sum(total);
    }
    vec *g = panel_of(s, tile, 1);
    for (int64_t link = 0; link < all_links(s); link++)
        for (int64_t i = 0; i < n; i++)
            g[link * n + i] = c[i] * phi[link * n + i] / 2;
    add_pairs(s, tile, sum);
    return UNNORM_OK;
}

UN_INLINE vec slope_of(loss_term term, jet statistic) {
    return term.on_first * statistic.first + term.on_second * statistic.second;
}

static unnorm_status score_matching(const void *state, const un_tile *tile, double *sum) {
    const un_family *s = state;
    const int64_t n = tile_vecs(tile), r = s->pairs.n_links, n_own = s->pairs.n_own;
    const vec *weights = tile->weights;
    vec *g = panel_of(s, tile, 1), loss = vec_all(0);
    vec *weighed = panel_of(s, tile, 2); /* Free until the pairs are added. */
    couple(s, tile);
    for (int64_t j = 0; j < s->d; j++) {
        un_family_weigh(s, tile, j, (double *)weighed);
        for (int64_t i = 0; i < n; i++) {
            const cell x = cell_at(s, tile, j, i);
            const jet f = energy_at(s, tile, &x, j, i);
            const loss_term term =
                loss_term_of(boundary_at(tile, weighed, i), weights[i], f.first, f.second);
            loss += term.value;
            for (int64_t a = 0; s->with_gradient && a < n_own; a++)
                sum[1 + j * n_own + a] += vec_sum(slope_of(term, own_of(&x, a)));
            for (int64_t a = 0; s->with_gradient && a < r; a++)
                g[(j * r + a) * n + i] = slope_of(term, link_of(&x, a));
        }
    }
    sum[0] += vec_sum(loss);
    if (s->with_gradient)
        add_pairs(s, tile, sum + 1);
    return UNNORM_OK;
}

/* The slots of Θⱼₖ run over the links of column j, and within each over those of column k. */
static unnorm_status differentiate(const un_family *s, const un_tile *tile, int64_t j,
                                   void *first_panel, void *second_panel) {
    const un_pairs *pairs = &s->pairs;
    const int64_t n = tile_vecs(tile), r = pairs->n_links;
    const vec *phi = links_of(s, tile);
    vec *first = first_panel, *second = second_panel;
    for (int64_t a = 0; a < r; a++) {
        /* A slot of the column's own holds cφ′ and cφ″ until they are used. */
        const int64_t held = un_own_slot(pairs, j, a) * n;
        for (int64_t i = 0; i < n; i++) {
            const cell x = cell_at(s, tile, j, i);
            first[held + i] = pairs->c * link_of(&x, a).first;
            second[held + i] = pairs->c * link_of(&x, a).second;
        }
        for (int64_t k = 0; k < s->d; k++) {
            for (int64_t b = 0; k != j && b < r; b++) {
                const int64_t at = (un_pair_slot(pairs, j, k) + a * r + b) * n;
                for (int64_t i = 0; i < n; i++) {
                    first[at + i] = first[held + i] * phi[(k * r + b) * n + i];
                    second[at + i] = second[held + i] * phi[(k * r + b) * n + i];
                }
            }
        }
    }
    for (int64_t a = 0; a < pairs->n_own; a++) {
        const int64_t at = un_own_slot(pairs, j, a) * n;
        for (int64_t i = 0; i < n; i++) {
            const cell x = cell_at(s, tile, j, i);
            const jet own = own_of(&x, a);
            first[at + i] = own.first;
            second[at + i] = own.second;
        }
    }
    return UNNORM_OK;
}

const un_pairwise_kernels UN_KERNEL(un_pairwise_kernels) = {
    .energy = {.forward = forward, .backward = backward, .score = score},
    .score_matching = score_matching,
    .terms = {prepare, differentiate},
};

#else
const un_pairwise_kernels UN_KERNEL(un_pairwise_kernels) = {0};
#endif
