/* One row's codes by active sets: the lasso, and orthogonal matching pursuit; for kernels only.
 *
 * With q = A(x − Aᵀv), the lasso's codes have qₐ = α sign vₐ where vₐ ≠ 0, and |qₐ| ≤ α elsewhere.
 * The first condition is kept throughout. An atom that breaks the second enters: its code grows,
 * and the others make way, until it meets the first; any code that reaches zero on the way leaves.
 * Each entry lowers the cost, so the search ends, and it ends at the exact minimum. Pursuit is the
 * same with α = 0, where no code leaves unless it must not be negative.
 *
 * The conditions hold only to the rounding of q. A row for which a float leaves that large beside α
 * is searched again in double. */
#ifndef UN_MODELS_SPARSE_SEARCH_VECTOR_H
#define UN_MODELS_SPARSE_SEARCH_VECTOR_H

#include "data/kernel.h"
#include "models/sparse/active_set_vector.h"
#include "models/sparse/combination_vector.h"
#include "models/sparse/sparse.h"

#define EPSILON BY_PRECISION(DBL_EPSILON, FLT_EPSILON)

enum {
    /* Computing q is the costly part, so each time the best of every 16th atom is tried. */
    N_CANDIDATES = UN_LANE_MULTIPLE,
    CANDIDATE_VECS = N_CANDIDATES / VEC_WIDTH,
    ROUNDS_PER_ATOM = 40 /* Of capacity; only rounding can make the search go on so long. */
};

/* Shares of α. A float will do if the rounding of q is below the first, or if it is below the
 * second and leaves no doubt which atoms are in use. */
static const real HARMLESS_ROUNDING = (real)1e-6, MOST_ROUNDING = (real)UN_MOST_FLOAT_ROUNDING;

/* One thread's work on one row. */
typedef struct search {
    const un_coder *coder;
    int64_t d_vecs, k_vecs;
    real alpha;
    const vec *x;    /* With zeros for missing cells. */
    const vec *c;    /* A x */
    const vec *seen; /* 1 or 0 for each cell; NULL if all are observed. */
    active_set set;
    vec *q, *residual, *masked, *g, *u;
    double *spare; /* Room for the precise search. */
} search;

static vec *cut(vec **scratch, int64_t n_vecs) {
    vec *piece = *scratch;
    *scratch += n_vecs;
    return piece;
}

static search search_in(const un_coder *coder, vec *scratch) {
    const int64_t d_vecs = coder->d_pitch / VEC_WIDTH, k_vecs = coder->k_pitch / VEC_WIDTH;
    const int64_t pitch = vecs_for(coder->capacity);
    search s = {.coder = coder, .d_vecs = d_vecs, .k_vecs = k_vecs, .alpha = (real)coder->alpha};
    s.q = cut(&scratch, k_vecs);
    s.residual = cut(&scratch, d_vecs);
    s.masked = cut(&scratch, d_vecs);
    s.g = cut(&scratch, pitch);
    s.u = cut(&scratch, pitch);
    s.set.pitch = pitch;
    s.set.atoms = (int32_t *)cut(&scratch, pitch);
    s.set.codes = (real *)cut(&scratch, pitch);
    s.set.signs = (real *)cut(&scratch, pitch);
    s.set.root = cut(&scratch, coder->capacity * pitch);
    s.spare = (double *)scratch;
    return s;
}

static real unit_of(const search *s, int32_t atom) {
    return ((const real *)s->coder->units)[atom];
}

/* to ← from − Σ vₐ · (row a of the matrix) */
static void subtract_active(const active_set *set, const vec *matrix, int64_t n_vecs,
                            const vec *from, vec *to) {
    subtract(&(combination){set->size, set->atoms, set->codes, matrix, n_vecs}, n_vecs, from, to);
}

static bool has_gram(const search *s) {
    return s->coder->gram && !s->seen;
}

static void find_residual(search *s) {
    subtract_active(&s->set, s->coder->atoms, s->d_vecs, s->x, s->residual);
}

static const vec *observed_part(search *s, const vec *row) {
    for (int64_t j = 0; s->seen && j < s->d_vecs; j++)
        s->masked[j] = s->seen[j] * row[j];
    return s->seen ? s->masked : row;
}

static void find_correlations(search *s) {
    const un_coder *coder = s->coder;
    if (has_gram(s) || s->set.size == 0) {
        subtract_active(&s->set, coder->gram ? coder->gram : s->c, s->k_vecs, s->c, s->q);
        return;
    }
    find_residual(s);
    UN_KERNEL(un_products)
        .multiply(1, coder->d, observed_part(s, s->residual), coder->k_pitch, coder->columns, s->q);
}

/* Writes g, the products of an atom with the active ones, and returns its squared length. */
static real find_couplings(search *s, int32_t atom) {
    const active_set *set = &s->set;
    real *g = (real *)s->g;
    if (set->size % VEC_WIDTH)
        s->g[set->size / VEC_WIDTH] = vec_all(0);
    if (has_gram(s)) {
        const real *row = (const real *)s->coder->gram + atom * s->coder->k_pitch;
        for (int64_t i = 0; i < set->size; i++)
            g[i] = row[set->atoms[i]];
        return row[atom];
    }
    const vec *atoms = s->coder->atoms, *own = observed_part(s, atoms + atom * s->d_vecs);
    for (int64_t i = 0; i < set->size; i++)
        g[i] = dot(s->d_vecs, own, atoms + set->atoms[i] * s->d_vecs);
    return dot(s->d_vecs, own, own);
}

/* Brings an atom in if |q| exceeds α by more than `margin`. One that lies in the span of the others
 * can only take the place of one of them. Says whether it came in. */
static bool enter(search *s, int32_t atom, real sign, real margin) {
    active_set *set = &s->set;
    real code = 0;
    for (bool moved = false;; moved = true) {
        const int64_t n = vecs_for(set->size);
        const real square = find_couplings(s, atom);
        const real q = ((const real *)s->c)[atom] - dot(n, s->g, set->codes) - square * code;
        const real excess = sign * q - s->alpha * unit_of(s, atom);
        if (!moved && !(excess > margin))
            return false;
        real remainder = square - solve(set, s->g, s->u);
        const real rounding = 8 * EPSILON * (square + (real)s->coder->longest * dot(n, s->u, s->u));
        const bool spanned = !(remainder > rounding) || set->size == s->coder->capacity;
        remainder = spanned ? rounding : remainder;
        real step = excess > 0 ? sign * excess / remainder : 0;
        const int64_t blocker = move_codes(set, s->u, &step, spanned && !moved);
        code += step;
        if (blocker >= 0) {
            withdraw(set, blocker, s->g);
            continue;
        }
        if (spanned && !moved)
            return false;
        const bool keeps_sign = s->coder->coding == SPARSE_LAPLACE || s->coder->non_negative;
        append(set, atom, code, keeps_sign ? sign : 0, s->u, remainder);
        return true;
    }
}

/* The rounding error of q. */
static real rounding_of(const search *s, real row_size) {
    vec sum = vec_all(0);
    for (int64_t i = 0; i < vecs_for(s->set.size); i++)
        sum += vec_abs(((const vec *)s->set.codes)[i]);
    return 4 * EPSILON * (row_size + (real)s->coder->longest * vec_sum(sum));
}

/* Clears q for the active atoms. If rounding has let them drift from their condition, takes a
 * Newton step back to it, after which q is stale, and says so. */
static bool mend(search *s, real rounding, bool allowed) {
    active_set *set = &s->set;
    real *q = (real *)s->q, *g = (real *)s->g, drift = 0;
    if (set->size % VEC_WIDTH)
        s->g[set->size / VEC_WIDTH] = vec_all(0);
    for (int64_t i = 0; i < set->size; i++) {
        g[i] = s->alpha * unit_of(s, set->atoms[i]) * set->signs[i] - q[set->atoms[i]];
        q[set->atoms[i]] = 0;
        const real size = BY_PRECISION(fabs, fabsf)(g[i]);
        drift = size > drift ? size : drift;
    }
    if (!allowed || drift <= 4 * rounding)
        return false;
    solve(set, s->g, s->u);
    real step = 1;
    const int64_t blocker = move_codes(set, s->u, &step, false);
    if (blocker >= 0)
        withdraw(set, blocker, s->g);
    return true;
}

UN_INLINE vec excess_of(const search *s, vec q, vec units) {
    return (s->coder->non_negative ? q : vec_abs(q)) - s->alpha * units;
}

typedef struct candidates {
    int count;
    int32_t atoms[N_CANDIDATES];
    real sizes[N_CANDIDATES]; /* By which q exceeds α, falling. */
} candidates;

static void find_candidates(const search *s, real least, candidates *found) {
    vec best[CANDIDATE_VECS] = {{0}}, where[CANDIDATE_VECS] = {{0}};
    const vec *units = s->coder->units;
    real group = 0;
    for (int64_t i = 0; i < s->k_vecs; i += CANDIDATE_VECS, group++) {
        for (int j = 0; j < CANDIDATE_VECS; j++) {
            const vec size = excess_of(s, s->q[i + j], units[i + j]);
            where[j] = vec_where(size > best[j], vec_all(group), where[j]);
            best[j] = vec_max(best[j], size);
        }
    }
    vec largest = best[0];
    for (int j = 1; j < CANDIDATE_VECS; j++)
        largest = vec_max(largest, best[j]);
    found->count = 0;
    if (vec_every(largest <= least))
        return;
    const real *sizes = (const real *)best, *groups = (const real *)where;
    int32_t lanes[N_CANDIDATES];
    int count = 0;
    for (int32_t lane = 0; lane < un_min(s->coder->k, N_CANDIDATES); lane++) {
        lanes[count] = lane;
        count += sizes[lane] > least;
    }
    /* Ranks by counting, since the branches of a sort cannot be predicted. */
    vec_mask ranks[CANDIDATE_VECS] = {{0}};
    for (int i = 0; i < count; i++)
        for (int j = 0; j < CANDIDATE_VECS; j++)
            ranks[j] -= best[j] < sizes[lanes[i]];
    uint8_t ties[N_CANDIDATES] = {0};
    for (int i = 0; i < count; i++) {
        const int32_t lane = lanes[i];
        const int64_t rank = ranks[lane / VEC_WIDTH][lane % VEC_WIDTH], place = rank + ties[rank]++;
        found->atoms[place] = (int32_t)groups[lane] * N_CANDIDATES + lane;
        found->sizes[place] = sizes[lane];
    }
    found->count = count;
}

/* For pursuit, and where q costs less than ranking does. */
static void find_best(const search *s, real least, candidates *found) {
    const vec *units = s->coder->units;
    vec best = vec_all(0), where = vec_all(0);
    for (int32_t i = 0; i < s->k_vecs; i++) {
        const vec size = excess_of(s, s->q[i], units[i]);
        where = vec_where(size > best, vec_all((real)i), where);
        best = vec_max(best, size);
    }
    const real largest = largest_lane(best);
    const int lane = __builtin_ctzll(vec_bits(best == largest));
    found->count = largest > least ? 1 : 0;
    found->atoms[0] = (int32_t)where[lane] * VEC_WIDTH + lane;
    found->sizes[0] = largest;
}

static real sign_of_correlation(const search *s, int32_t atom) {
    return ((const real *)s->q)[atom] < 0 ? -1 : 1;
}

/* An atom with far less excess than the best would often have to leave again. */
static bool try_candidates(search *s, const candidates *found, real rounding) {
    const real margin = found->sizes[0] / 4;
    bool changed = false;
    for (int i = 0; i < found->count; i++) {
        const real least = changed && margin > rounding ? margin : rounding;
        if (found->sizes[i] <= least)
            break;
        changed |= enter(s, found->atoms[i], sign_of_correlation(s, found->atoms[i]), least);
    }
    return changed;
}

static real squared_error(search *s) {
    find_residual(s);
    return dot(s->d_vecs, s->residual, observed_part(s, s->residual));
}

static bool pursue(search *s, const candidates *found, real rounding) {
    const un_coder *coder = s->coder;
    if (s->set.size == coder->capacity ||
        (coder->residual > 0 && squared_error(s) <= coder->residual))
        return false;
    /* A lone atom's code cannot have drifted, so it needs no further round. */
    return try_candidates(s, found, rounding) && coder->capacity > 1;
}

/* Whether an atom that is not in use comes within `margin` of entering. */
static bool has_near_miss(const search *s, real margin) {
    const vec *units = s->coder->units;
    vec nearest = vec_all(-INFINITY);
    for (int64_t i = 0; i < s->k_vecs; i++)
        nearest = vec_max(nearest, excess_of(s, s->q[i], units[i]));
    return largest_lane(nearest) > -margin;
}

/* Says whether the precise search is needed, and if it is, gives up early. */
static bool run_search(search *s) {
    vec largest = vec_all(0);
    for (int64_t i = 0; i < s->k_vecs; i++)
        largest = vec_max(largest, vec_abs(s->c[i]));
    const real row_size = largest_lane(largest);
    s->set.size = 0;
    const real least_alpha = (real)s->coder->least_alpha;
    bool going = row_size > least_alpha, is_doubtful = false;
    int n_mends = 0;
    for (int64_t left = ROUNDS_PER_ATOM * (s->coder->capacity + 1); going && left > 0; left--) {
        const real rounding = rounding_of(s, row_size);
        if (s->coder->precise && (rounding > MOST_ROUNDING * least_alpha || n_mends == 3))
            return true;
        find_correlations(s);
        if (mend(s, rounding, n_mends++ < 3))
            continue;
        n_mends = 0;
        const bool pursues = s->coder->coding == SPARSE_PURSUIT;
        candidates found;
        (pursues || s->coder->k <= N_CANDIDATES ? find_best : find_candidates)(s, rounding, &found);
        is_doubtful = s->coder->precise &&
                      (found.count > 0 ||
                       (rounding > HARMLESS_ROUNDING * least_alpha && has_near_miss(s, rounding)));
        going = found.count > 0 && (pursues ? pursue : try_candidates)(s, &found, rounding);
    }
    for (int64_t i = 0; i < s->set.size; i++)
        if (s->set.signs[i] * s->set.codes[i] < 0)
            s->set.codes[i] = 0;
    return is_doubtful;
}

/* Hands the row to the precise search as a tile of one lane, and takes its codes for the set's. */
static void search_again(search *s) {
    const un_coder *coder = s->coder;
    double *x = s->spare, *codes = x + coder->d_pitch;
    for (int64_t j = 0; j < coder->d; j++)
        x[j] = s->seen && ((const real *)s->seen)[j] == 0 ? NAN : ((const real *)s->x)[j];
    const un_tile row = {
        .x = x, .n_rows = 1, .n_cols = coder->d, .lanes = 1, .scratch = codes + coder->k_pitch};
    (void)un_lasso_kernels_for(UNNORM_DOUBLE)->encode(coder->precise, &row, codes);
    active_set *set = &s->set;
    set->size = 0;
    for (int32_t a = 0; a < coder->k; a++) {
        if (codes[a] == 0)
            continue;
        set->atoms[set->size] = a;
        set->codes[set->size++] = (real)(codes[a] / unit_of(s, a));
    }
}

/* Turns the codes of balanced atoms into those of the model's. */
static void restore_units(search *s) {
    for (int64_t i = 0; s->coder->balanced && i < s->set.size; i++)
        s->set.codes[i] *= unit_of(s, s->set.atoms[i]);
}

#endif
