/* What the mixture's kernels share; for its *_kernels.c files only. */
#ifndef UN_MODELS_MIXTURE_KERNELS_H
#define UN_MODELS_MIXTURE_KERNELS_H

#include "data/kernel.h"
#include "models/mixture/mixture.h"
#include "numeric/lanes.h"

#define log_terms UN_KERNEL(un_mixture_log_terms)
#define log_terms_of UN_KERNEL(un_mixture_log_terms_of)
#define triangular_terms UN_KERNEL(un_mixture_triangular_terms)
#define bounded_terms UN_KERNEL(un_mixture_bounded_terms)
#define add_few_terms UN_KERNEL(un_mixture_add_few_terms)
#define find_missing UN_KERNEL(un_mixture_find_missing)
#define fill_missing UN_KERNEL(un_mixture_fill_missing)
#define count_observed UN_KERNEL(un_mixture_count_observed)
#define student_terms UN_KERNEL(un_mixture_student_terms)
#define outlier_terms UN_KERNEL(un_mixture_outlier_terms)
#define keep_labelled_terms UN_KERNEL(un_mixture_keep_labelled_terms)
#define make_moments UN_KERNEL(un_mixture_make_moments)
#define transpose_rows UN_KERNEL(un_mixture_transpose_rows)
#define add_live_moments UN_KERNEL(un_mixture_add_live_moments)
#define add_moments UN_KERNEL(un_mixture_add_moments)

/* Cuts room for `count` items of any type from the front of some scratch. */
UN_INLINE void *cut_items(vec **scratch, int64_t count, size_t item_bytes) {
    vec *items = *scratch;
    *scratch += un_divide_up(count * (int64_t)item_bytes, sizeof(vec));
    return items;
}

/* Copies d reals to `width` vecs, and fills those out with zeros. */
UN_INLINE void load_row(int64_t d, const real *values, int64_t width, vec *row) {
    for (int64_t c = d / VEC_WIDTH; c < width; c++)
        row[c] = vec_all(0);
    memcpy(row, values, (size_t)d * sizeof(real));
}

/* Prefetches one of n_parts of the next tile's rows, so that they arrive during this one's work.
 * A few large parts would only stall it. */
UN_INLINE void prefetch_rows(const un_tile *tile, int64_t part, int64_t n_parts) {
    if (n_parts < 8)
        return;
    const int64_t share = un_round_up(un_divide_up(tile->ahead_bytes, n_parts), UN_ALIGNMENT);
    const int64_t end = un_min((part + 1) * share, tile->ahead_bytes);
    for (int64_t at = part * share; at < end; at += UN_ALIGNMENT)
        __builtin_prefetch(tile->ahead + at, 0, 2);
}

/* The sum over the lanes of one variable, as two chains that run side by side. */
UN_INLINE real lane_sum(const un_tile *tile, const vec *values) {
    const int64_t n = tile_vecs(tile);
    vec even = vec_all(0), odd = vec_all(0);
    for (int64_t i = 0; i + 1 < n; i += 2) {
        even += values[i];
        odd += values[i + 1];
    }
    if (n % 2)
        even += values[n - 1];
    return vec_sum(even + odd);
}

/* Where `bases` is not NULL, the next two take each value less its lane's base. */
UN_INLINE vec less_base(const vec *values, const vec *bases, int64_t i) {
    if (bases)
        return values[i] - bases[i];
    return values[i];
}

/* Whether more than about one lane in `ratio` exceeds `least`, judging by every third vec. */
UN_INLINE bool many_above(const un_tile *tile, const vec *values, const vec *bases, real least,
                          int ratio) {
    int64_t count = 0, seen = 0;
    for (int64_t i = 0; i < tile_vecs(tile); i += 3, seen += VEC_WIDTH)
        count += __builtin_popcountll(vec_bits(less_base(values, bases, i) > least));
    return ratio * count > seen;
}

/* Lists the lanes of one variable that exceed `least`, and returns how many do. */
UN_INLINE int64_t list_above(const un_tile *tile, const vec *values, const vec *bases, real least,
                             int32_t *lanes) {
    const int64_t n_lanes = tile->lanes;
    int64_t count = 0;
    for (int32_t first = 0, i = 0; first < n_lanes; first += 16) {
        uint64_t bits = 0;
        for (int at = 0; at < 16; at += VEC_WIDTH)
            bits |= vec_bits(less_base(values, bases, i++) > least) << at;
        count += list_bits((uint16_t)bits, first, lanes + count);
    }
    return count;
}

/* The largest term of each lane, which is kept finite. */
UN_INLINE void find_best(const un_tile *tile, int64_t n_components, const vec *terms, vec *best) {
    const int64_t n = tile_vecs(tile);
    for (int64_t i = 0; i < n; i++)
        best[i] = vec_all(-BY_PRECISION(DBL_MAX, FLT_MAX));
    int64_t k = 0;
    for (; k + 4 <= n_components; k += 4)
        for (int64_t i = 0; i < n; i++) {
            vec most = best[i];
            UNROLLED for (int g = 0; g < 4; g++) {
                most = vec_max(most, terms[(k + g) * n + i]);
            }
            best[i] = most;
        }
    for (; k < n_components; k++)
        for (int64_t i = 0; i < n; i++)
            best[i] = vec_max(best[i], terms[k * n + i]);
}

/* Writes log πₖ N(x; μₖ, Σₖ) for all components, with a panel of d to work in, ... */
void log_terms(const un_mixture_state *s, const un_tile *tile, vec *work, vec *terms);

/* ... or for one component and any panel x. */
void log_terms_of(const un_mixture_state *s, const un_tile *tile, int64_t k, const vec *x,
                  vec *terms);

/* With matrices, the same for the first n_vecs of each variable. */
void triangular_terms(const un_mixture_state *s, const un_tile *tile, int64_t k, const vec *x,
                      int64_t n_vecs, vec *terms);

/* As log_terms, given the state's `order`; but a term that is below its row's largest by more than
 * its cutoff, or by more than `least_cutoff`, may become −∞. It needs 5 panels of scratch, and a
 * real for each component. */
void bounded_terms(const un_mixture_state *s, const un_tile *tile, real least_cutoff, vec *work,
                   vec *scratch, vec *terms);

/* Given the terms of complete rows, and their largest, does the rest of the E-step from a list of
 * those that count. If they are too many, it returns false and has changed nothing. */
bool add_few_terms(const un_mixture_state *s, const un_tile *tile, const vec *terms, vec *best,
                   vec *scratch, double *sum);

/* A row that has missing cells. */
typedef struct incomplete_row {
    const int32_t *columns;
    int32_t n_columns, lane;
} incomplete_row;

/* A tile's incomplete rows, with like patterns together. */
typedef struct incomplete_rows {
    int64_t count;
    incomplete_row *rows;
    double *work;
} incomplete_rows;

/* If there are any, `filled` becomes a copy of the tile. */
incomplete_rows find_missing(const un_mixture_state *s, const un_tile *tile, vec **scratch,
                             vec *filled);

/* What to do beside filling; each may be NULL. */
typedef struct missing_work {
    /* Gains, in each lane, what turns the filled row's log-density into the observed cells'. */
    real *corrections;
    /* Only the lanes that have some responsibility need filling. */
    const real *responsibilities;
    /* Gains the missing cells' conditional covariance times the responsibility. */
    double *seconds;
} missing_work;

/* Gives each missing cell of `filled` its conditional mean under component k. */
void fill_missing(const un_mixture_state *s, const un_tile *tile, const incomplete_rows *found,
                  int64_t k, vec *filled, missing_work also);

/* Writes how many of each row's cells are observed. */
void count_observed(const un_tile *tile, const incomplete_rows *found, vec *observed);

/* A Student component's hidden scale w, given each row. Each is one variable. */
typedef struct hidden_scales {
    vec *means; /* E w */
    vec *logs;  /* E (log w − w); right only in a fit. */
} hidden_scales;

/* Turns component k's terms, which arrive as −δ/2, into those of a Student component. */
void student_terms(const un_mixture_state *s, const un_tile *tile, const incomplete_rows *found,
                   const vec *observed, int64_t k, vec *terms, hidden_scales scales);

/* Writes the outlier component's terms. */
void outlier_terms(const un_mixture_state *s, const un_tile *tile, const incomplete_rows *found,
                   vec *terms);

/* Leaves each labelled row only its own term; the others become −∞. */
void keep_labelled_terms(const un_mixture_state *s, const un_tile *tile, vec *terms, vec *work);

/* Room for taking the moments of one panel, component after component. */
typedef struct moments {
    const vec *x;
    bool transposed;       /* `rows` holds x; to be cleared if x changes. */
    int64_t width, stride; /* Of a row in `rows`, in vecs: what it uses, and what it takes up. */
    vec *rows, *centred, *centre, *firsts;
    int32_t *live;
} moments;

moments make_moments(const un_tile *tile, const vec *x, vec **scratch);

/* Fills `rows`, unless it is up to date. */
void transpose_rows(const un_tile *tile, moments *m);

/* Adds component k's first and second moments over the first n_live lanes listed in `live`. */
void add_live_moments(const un_mixture_state *s, moments *m, int64_t k, int64_t n_live,
                      const real *responsibilities, double *sum);

/* Adds component k's moments, given the responsibilities times the rows' weights. */
void add_moments(const un_mixture_state *s, const un_tile *tile, moments *m, int64_t k,
                 const vec *responsibilities, double *sum);

#endif
