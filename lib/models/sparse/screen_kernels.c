/* With q = A(x − Aᵀv), the lasso's codes have qₐ = α sign vₐ where vₐ ≠ 0, and |qₐ| ≤ α elsewhere.
 * In each round, the atoms that break the second condition enter, each by a full Newton step, and
 * then those whose codes have the wrong sign leave. The inverse Gram matrix is held as it is, and
 * each change adds an outer product to it.
 *
 * That is quicker than the search of search_vector.h, but it may cycle, and the inverse may
 * lose its digits. So an answer is judged by a fresh q alone. */
#include "models/sparse/screen.h"

#include "models/sparse/combination_vector.h"
#include "numeric/lanes.h"

#if UN_REAL_BITS == 32

enum {
    MOST_ROUNDS = 50,
    MOST_MENDS = 3,
    STRIP = 5,        /* The vecs of a row of the inverse that are held at once. */
    ATOM_BITS = 0x7ff /* The end of a candidate's key. */
};

_Static_assert(UN_MOST_ATOMS_WITH_GRAM <= ATOM_BITS + 1, "a key must hold any atom");

/* Of an atom's squared length: the least that must lie outside the span of those in use. */
static const real LEAST_REMAINDER = 1e-3f;

/* Shares of the largest excess of |q| over α: what a candidate needs at the start of a round, and
 * when its turn comes. An atom with less would often have to leave again. */
static const real SHARE_TO_LIST = 0.35f, SHARE_TO_ENTER = 0.1f;

/* Times α. A rough search ends with the first round whose largest excess is below this. */
static const real LAST_ROUGH_EXCESS = 1;

static un_screen open_screen(const un_coder *coder, void *scratch) {
    const int64_t pitch = un_screen_pitch(coder), list = coder->k_pitch + UN_LANE_MULTIPLE;
    real *vectors = memset(scratch, 0, sizeof(real) * (pitch + 5) * pitch);
    real *lists = vectors + (pitch + 5) * pitch;
    return (un_screen){.coder = coder,
                       .capacity = un_screen_capacity(coder),
                       .pitch = pitch,
                       .atoms = (int32_t *)vectors,
                       .codes = vectors + pitch,
                       .signs = vectors + 2 * pitch,
                       .g = vectors + 3 * pitch,
                       .u = vectors + 4 * pitch,
                       .inverse = vectors + 5 * pitch,
                       .q = lists,
                       .keys = (int32_t *)(lists + list),
                       .candidates = (int32_t *)(lists + 2 * list)};
}

UN_INLINE vec *row_of(const un_screen *s, int64_t row) {
    return (vec *)(s->inverse + row * s->pitch);
}

/* Runs `call` on each strip of n vecs, with `first` set and a constant `width`. */
#define FOR_STRIPS(n, call)                                                                        \
    for (int64_t first = 0; first < (n); first += STRIP) {                                         \
        const int64_t left = (n)-first;                                                            \
        left == 1   ? call(1)                                                                      \
        : left == 2 ? call(2)                                                                      \
        : left == 3 ? call(3)                                                                      \
        : left == 4 ? call(4)                                                                      \
                    : call(STRIP);                                                                 \
    }

/* All ones in the lane of `place`, if vec i has it. */
UN_INLINE vec_mask is_place(int64_t i, int64_t place) {
    vec_mask lanes = {0};
    UNROLLED for (int lane = 0; lane < VEC_WIDTH; lane++) {
        lanes[lane] = lane;
    }
    return lanes == (int32_t)(place - i * VEC_WIDTH);
}

UN_INLINE void solve_strip(const un_screen *s, int64_t first, int width, int64_t border) {
    vec even[STRIP], odd[STRIP];
    UNROLLED for (int i = 0; i < width; i++) {
        even[i] = vec_where(is_place(first + i, border), vec_all(-1), vec_all(0));
        odd[i] = vec_all(0);
    }
    for (int64_t r = 0; r < s->size; r += 2) {
        UNROLLED for (int i = 0; i < width; i++) {
            even[i] += s->g[r] * row_of(s, r)[first + i];
            odd[i] += s->g[r + 1] * row_of(s, r + 1)[first + i];
        }
    }
    UNROLLED for (int i = 0; i < width; i++) {
        ((vec *)s->u)[first + i] = even[i] + odd[i];
    }
}

/* u ← inverse · g, with −1 at the place `border`. */
UN_INLINE void solve_bordered(const un_screen *s, int64_t n_vecs, int64_t border) {
#define SOLVE(width) solve_strip(s, first, width, border)
    FOR_STRIPS(n_vecs, SOLVE)
#undef SOLVE
}

static void solve(const un_screen *s) {
    solve_bordered(s, vecs_for(s->size), -1);
}

UN_INLINE void update_strip(const un_screen *screen, int64_t first, int width, real factor) {
    const un_screen s = *screen; /* The stores below could be to anything else. */
    vec scaled[STRIP];
    UNROLLED for (int i = 0; i < width; i++) {
        scaled[i] = factor * ((const vec *)s.u)[first + i];
    }
    for (int64_t r = 0; r < s.size; r += 2) {
        const real even = s.u[r], odd = s.u[r + 1];
        UNROLLED for (int i = 0; i < width; i++) {
            row_of(&s, r)[first + i] += even * scaled[i];
            row_of(&s, r + 1)[first + i] += odd * scaled[i];
        }
    }
}

UN_INLINE void move_codes(const un_screen *s, real step) {
    for (int64_t i = 0, n = vecs_for(s->size); i < n; i++)
        ((vec *)s->codes)[i] -= step * ((const vec *)s->u)[i];
}

/* inverse ← inverse + factor · u uᵀ */
UN_INLINE void update_inverse(const un_screen *s, real factor) {
    const int64_t n_vecs = vecs_for(s->size);
#define UPDATE(width) update_strip(s, first, width, factor)
    FOR_STRIPS(n_vecs, UPDATE)
#undef UPDATE
}

/* Brings an atom in if |q| still exceeds α by `margin`. False if the search must give up. */
UN_INLINE bool try_atom(un_screen *s, const real *c, int32_t atom, real margin) {
    const int64_t place = s->size, n = vecs_for(place + 1);
    const real *gram = s->coder->screen_gram + atom * s->coder->k_pitch;
    s->atoms[place] = atom;
    for (int64_t i = 0; i <= place; i += 8)
        UNROLLED for (int j = 0; j < 8; j++) {
            s->g[i + j] = gram[s->atoms[i + j]];
        }
    const real sign = copysignf(1, s->q[atom]);
    const real excess = sign * (c[atom] - dot(n, s->g, s->codes)) - (real)s->coder->alpha;
    if (excess <= margin)
        return true;
    solve_bordered(s, n, place);
    const real remainder = -dot(n, s->g, s->u), factor = 1 / remainder;
    if (!(remainder > LEAST_REMAINDER * gram[atom]) || place == s->capacity)
        return false;
    s->signs[s->size++] = sign;
    move_codes(s, sign * excess * factor);
    update_inverse(s, factor);
    return true;
}

/* The last atom takes the place. */
static void withdraw(un_screen *s, int64_t place) {
    const int64_t n = vecs_for(s->size), last = s->size - 1;
    for (int64_t i = 0; i < n; i++)
        ((vec *)s->u)[i] = row_of(s, place)[i];
    const real factor = 1 / s->u[place];
    move_codes(s, s->codes[place] * factor);
    update_inverse(s, -factor);
    for (int64_t i = 0; i < n; i++) {
        row_of(s, place)[i] = row_of(s, last)[i];
        row_of(s, last)[i] = vec_all(0);
    }
    for (real *row = s->inverse; row < s->inverse + last * s->pitch; row += s->pitch) {
        row[place] = row[last];
        row[last] = 0;
    }
    s->atoms[place] = s->atoms[last];
    s->codes[place] = s->codes[last];
    s->signs[place] = s->signs[last];
    s->codes[last] = s->signs[last] = 0;
    s->size = last;
}

/* The worst goes first, since that may put the others right. Says whether any left. */
static bool withdraw_wrong_signs(un_screen *s) {
    const vec *codes = (const vec *)s->codes, *signs = (const vec *)s->signs;
    for (bool any = false;; any = true) {
        vec errors = vec_all(0);
        for (int64_t i = 0; i < vecs_for(s->size); i++)
            errors = vec_max(errors, -signs[i] * codes[i]);
        if (vec_every(errors == 0))
            return any;
        const real worst = largest_lane(errors);
        int64_t i = 0;
        while (!vec_bits(-signs[i] * codes[i] == worst))
            i++;
        withdraw(s, i * VEC_WIDTH + __builtin_ctzll(vec_bits(-signs[i] * codes[i] == worst)));
    }
}

/* Leaves in q the correlations of the unused atoms, with 0 for the others and for any of a
 * forbidden sign, and in g how far those in use are from their condition. Returns the largest |q|.
 */
static real find_correlations(const un_screen *s, const real *c) {
    const un_coder *coder = s->coder;
    const int64_t k_vecs = coder->k_pitch / VEC_WIDTH;
    vec *q = (vec *)s->q, largest = vec_all(0);
    subtract(&(combination){s->size, s->atoms, s->codes, (const vec *)coder->screen_gram, k_vecs},
             k_vecs, (const vec *)c, q);
    for (int64_t i = 0; i < s->size; i++) {
        s->g[i] = (real)coder->alpha * s->signs[i] - s->q[s->atoms[i]];
        s->q[s->atoms[i]] = 0;
    }
    for (int64_t i = 0; coder->non_negative && i < k_vecs; i++)
        q[i] = vec_max(q[i], vec_all(0));
    for (int64_t i = 0; i < k_vecs; i++)
        largest = vec_max(largest, vec_abs(q[i]));
    return largest_lane(largest);
}

/* Lists the atoms whose |q| exceeds `least`, from the largest, and returns how many they are. */
static int64_t list_candidates(const un_screen *s, real least) {
    const vec *q = (const vec *)s->q;
    int32_t *candidates = s->candidates, *keys = s->keys;
    int64_t count = 0;
    for (int32_t first = 0, k = (int32_t)s->coder->k; first < k; first += UN_LANE_MULTIPLE) {
        uint64_t bits = 0;
        UNROLLED for (int lane = 0; lane < UN_LANE_MULTIPLE; lane += VEC_WIDTH) {
            bits |= vec_bits(vec_abs(*q++) > least) << lane;
        }
        count += list_bits((uint16_t)bits, first, candidates + count);
    }
    /* Positive floats are in the order of their bits. With the atom at the end, no two tie. */
    ((vec *)keys)[count / VEC_WIDTH] = vec_all(0);
    for (int64_t i = 0; i < count; i++) {
        const union {
            real size;
            int32_t bits;
        } excess = {fabsf(s->q[candidates[i]]) - least};
        keys[i] = (excess.bits & ~ATOM_BITS) | candidates[i];
    }
    /* Ranks by counting, since the branches of a sort cannot be predicted. */
    for (int64_t i = 0; i < count; i++) {
        int64_t rank = 0;
        for (int64_t j = 0; j < vecs_for(count); j++)
            rank += __builtin_popcountll(vec_bits((vec_mask)((const vec *)keys)[j] > keys[i]));
        candidates[rank] = keys[i] & ATOM_BITS;
    }
    return count;
}

static void clear(un_screen *s) {
    const int64_t n_rows = un_round_up(s->size, 2);
    for (int64_t i = 0; i < vecs_for(s->size); i++) {
        ((vec *)s->codes)[i] = ((vec *)s->signs)[i] = vec_all(0);
        for (int64_t r = 0; r < n_rows; r++)
            row_of(s, r)[i] = vec_all(0);
    }
    s->size = 0;
}

UN_INLINE real sum_of_sizes(const un_screen *s) {
    return dot(vecs_for(s->size), s->codes, s->signs);
}

static bool run_rounds(un_screen *s, const real *c, real square) {
    const real alpha = (real)s->coder->alpha, longest = (real)s->coder->longest;
    const real row_size = sqrtf(square * longest);
    for (int round = 0, n_mends = 0; round < MOST_ROUNDS && n_mends < MOST_MENDS; round++) {
        const real rounding = 4 * FLT_EPSILON * (row_size + longest * sum_of_sizes(s));
        if (!(rounding <= (real)UN_MOST_FLOAT_ROUNDING * alpha))
            return false;
        const real excess = find_correlations(s, c) - alpha;
        if (excess > rounding) {
            const int64_t count = list_candidates(s, alpha + SHARE_TO_LIST * excess);
            for (int64_t i = 0; i < count; i++)
                if (!try_atom(s, c, s->candidates[i], SHARE_TO_ENTER * excess))
                    return false;
            withdraw_wrong_signs(s);
            if (s->coder->rough && excess < LAST_ROUGH_EXCESS * alpha)
                return alpha * sum_of_sizes(s) < square / 2; /* Or no codes would cost less. */
            continue;
        }
        /* A Newton step mends the drift. It moves the residual by √(g·u). */
        solve(s);
        move_codes(s, 1);
        const real change = sqrtf(longest * fabsf(dot(vecs_for(s->size), s->g, s->u)));
        s->slack = -excess - rounding - change;
        if (!withdraw_wrong_signs(s) && change <= 4 * rounding)
            return s->slack > 0;
        n_mends++;
    }
    return false;
}

static bool search(un_screen *s, const float *correlations, double square) {
    clear(s);
    if (run_rounds(s, correlations, (real)square))
        return true;
    *s = open_screen(s->coder, s->atoms); /* Anything may have overflowed. */
    return false;
}

const un_screen_kernels UN_KERNEL(un_screen_kernels) = {
    .open = open_screen, .search = search, .solve = solve};

#else

enum {
    MOST_REFINEMENTS = 5
};

/* Writes to the screen's g how far its atoms are from their condition, and returns the most. */
static double measure_drift(const un_screen *s, const double *x, const double *codes,
                            double *residual) {
    const int64_t d_vecs = s->coder->d_pitch / VEC_WIDTH;
    const vec *atoms = s->coder->atoms, *r = (const vec *)residual;
    subtract(&(combination){s->size, s->atoms, codes, atoms, d_vecs}, d_vecs, (const vec *)x,
             (vec *)residual);
    vec drift = vec_all(0);
    for (int64_t first = 0; first < s->size; first += VEC_WIDTH) {
        const vec *rows[VEC_WIDTH];
        vec sums[VEC_WIDTH], signs = vec_all(0);
        UNROLLED for (int i = 0; i < VEC_WIDTH; i++) {
            rows[i] = atoms + s->atoms[un_min(first + i, s->size - 1)] * d_vecs;
            signs[i] = s->signs[first + i];
            sums[i] = vec_all(0);
        }
        for (int64_t j = 0; j < d_vecs; j++)
            UNROLLED for (int i = 0; i < VEC_WIDTH; i++) {
                sums[i] += rows[i][j] * r[j];
            }
        const vec g = vec_abs(signs) * (s->coder->alpha * signs - vec_sums(sums));
        drift = vec_max(drift, vec_abs(g));
        UNROLLED for (int i = 0; i < VEC_WIDTH; i++) {
            s->g[first + i] = (float)g[i];
        }
    }
    return largest_lane(drift);
}

/* Each step shrinks the drift by about the same factor, so the last need not be measured. */
static bool refine(un_screen *s, const double *x, double square, double *codes, double *residual) {
    const double longest = s->coder->longest, row_size = sqrt(square * longest);
    const double rounding = DBL_EPSILON * row_size;
    s->slack -= FLT_EPSILON * sqrt((double)s->coder->d) * row_size; /* Ax was summed in float. */
    for (int64_t i = 0; i < s->size; i++)
        codes[i] = s->codes[i];
    double earlier = 0;
    for (int step = 0; step < MOST_REFINEMENTS && s->size > 0; step++) {
        const double drift = measure_drift(s, x, codes, residual);
        un_screen_kernels_for(UNNORM_FLOAT)->solve(s);
        double moved = 0;
        bool signs_hold = true;
        for (int64_t i = 0; i < s->size; i++) {
            codes[i] -= s->u[i];
            moved += (double)s->g[i] * s->u[i];
            signs_hold &= codes[i] * s->signs[i] > 0;
        }
        s->slack -= sqrt(longest * fabs(moved));
        if (!signs_hold || !(s->slack > 0))
            return false;
        if (drift <= rounding || drift * drift <= rounding * earlier)
            return true;
        earlier = drift;
    }
    return s->size == 0 && s->slack > 0;
}

const un_screen_kernels UN_KERNEL(un_screen_kernels) = {.refine = refine};

#endif
