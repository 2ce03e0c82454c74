/* The rank is read from the correlation matrix R = Q Λ Qᵀ, so that it does not depend on the
 * columns' units. With D the columns' deviations, the covariance is BᵀB for B = Λ^½ Qᵀ D, and the
 * singular values of B resolve a far wider range than the eigenvalues of the covariance would.
 * Where the columns are alike in size, D is one deviation for all, and B needs no decomposition. */
#include "stats/principal_axes.h"

#include <float.h>
#include <math.h>

#include "base/threads.h"
#include "numeric/blas.h"
#include "numeric/dense.h"
#include "numeric/eigen.h"
#include "numeric/lapack.h"
#include "numeric/threaded_gemm.h"
#include "stats/sparse_scatter.h"

/* An eigenvalue of R at this share of the largest is good to three or four digits. */
static const double LEAST_EIGENVALUE_SHARE = 1e-11;

/* Variances below this share of the largest are lost in the decomposition of B. */
static const double LEAST_VARIANCE_SHARE = 1e-28;

/* Within this range of variances, the eigenvectors of the rows' Gram matrix give axes that are
 * orthogonal to ten digits; and within the second, axes that are worth correcting. */
static const double LEAST_DIRECT_SHARE = 1e-6, LEAST_CORRECTED_SHARE = 1e-9;

/* An angle whose square leaves the axes orthogonal to eleven digits. */
static const double MOST_SMALL_TURN = 1.5e-6;

/* Of the columns' deviations. One for all then costs the least variances a digit at most. */
static const double MOST_ALIKE_RATIO = 6;

typedef struct columns {
    double *deviations, *scales; /* D and 1/D; 0 if the column varies no more than its rounding. */
    double *grain;  /* The variance, in R's units, that rounding the column can explain. */
    double epsilon; /* Of the cells' type. */
    bool are_alike;
} columns;

/* Gives each column that varies the deviation `common`, or its own if that is 0. */
static void set_deviations(const un_scatter *scatter, double common, columns *c) {
    c->are_alike = common > 0;
    for (int64_t j = 0; j < scatter->n_cols; j++) {
        if (c->deviations[j] == 0)
            continue;
        c->deviations[j] = c->are_alike ? common : sqrt(scatter->variances[j]);
        c->scales[j] = 1 / c->deviations[j];
        c->grain[j] = pow(c->epsilon * scatter->mean[j] / c->deviations[j], 2) / 4;
    }
}

static unnorm_status measure_columns(const un_scatter *scatter, double epsilon, un_arena *arena,
                                     columns *c) {
    const int64_t d = scatter->n_cols;
    *c = (columns){un_vector(arena, d), un_vector(arena, d), un_vector(arena, d), epsilon};
    UN_TRY(arena->status);
    double least = INFINITY, most = 0;
    for (int64_t j = 0; j < d; j++) {
        const double deviation = sqrt(scatter->variances[j]);
        if (deviation > epsilon * fabs(scatter->mean[j])) {
            c->deviations[j] = deviation;
            least = fmin(least, deviation);
            most = fmax(most, deviation);
        }
    }
    set_deviations(scatter, scatter->matrix && most <= MOST_ALIKE_RATIO * least ? most : 0, c);
    return UNNORM_OK;
}

/* Makes the rows of S A orthogonal by small rotations of each pair, to first order, given the lower
 * triangle of AAᵀ. `turn` then takes A to the new axes. Fails if a rotation would not be small. */
static bool try_small_turn(int64_t m, const double *gram, double *deviations, double *turn) {
    for (int64_t a = 0; a < m; a++) {
        turn[a * m + a] = 1 / sqrt(gram[a * m + a]);
        for (int64_t b = 0; b < a; b++) {
            const double ratio = pow(deviations[a] / deviations[b], 2);
            const double gap = gram[b * m + b] - ratio * gram[a * m + a];
            if (!(fabs(gram[a * m + b]) < MOST_SMALL_TURN * gap))
                return false;
            turn[a * m + b] = -gram[a * m + b] / gap;
            turn[b * m + a] = -ratio * turn[a * m + b];
        }
    }
    for (int64_t a = 0; a < m; a++)
        deviations[a] *= sqrt(gram[a * m + a]);
    return true;
}

/* The same in any case. With AAᵀ = LLᵀ and SL = UΣVᵀ, the turn is VᵀL⁻¹. */
static unnorm_status find_turn(int64_t m, double *gram, double *deviations, double *turn) {
    UN_ARENA(arena);
    double *v = un_matrix(&arena, m, m), *l = gram;
    UN_TRY(arena.status);
    if (un_cholesky(m, l) < m)
        return UN_FAIL(UNNORM_ERROR_NUMERIC, "the principal axes are not independent");
    for (int64_t i = 0; i < m; i++)
        un_add_scaled(m, deviations[i], l + i * m, v + i * m);
    UN_TRY(un_right_singular_vectors(m, m, v, deviations));
    un_invert_lower(m, l);
    un_threaded_gemm(UN_A_B, m, m, m, v, l, 0, turn);
    return UNNORM_OK;
}

/* The m rows S A have the right singular vectors that are wanted, and A is nearly orthonormal. */
static unnorm_status correct_axes(int64_t m, int64_t d, double *deviations, double *axes) {
    UN_ARENA(arena);
    double *gram = un_matrix(&arena, m, m), *turn = un_matrix(&arena, m, m);
    double *a = un_take_uncleared(&arena, m * d, sizeof(double));
    UN_TRY(arena.status);
    un_copy(m * d, axes, a);
    UN_TRY(un_scatter_square(&(un_scatter){.n_cols = d, .n_rows = m, .rows = a}, NULL, gram));
    if (!try_small_turn(m, gram, deviations, turn))
        UN_TRY(find_turn(m, gram, deviations, turn));
    un_threaded_gemm(UN_A_B, m, d, m, turn, a, 0, axes);
    return UNNORM_OK;
}

/* For fewer rows than columns. Takes the axes from the covariance itself, if they are as many as
 * the rows allow and none comes near either kind of rounding. Otherwise it leaves the rank at 0. */
static unnorm_status try_covariance(const un_scatter *scatter, const columns *c, int64_t most,
                                    un_axes *result) {
    const int64_t n = scatter->n_rows, d = scatter->n_cols;
    UN_ARENA(arena);
    double *gram = un_matrix(&arena, n, n), *rising = un_vector(&arena, n);
    double *leading = un_matrix(&arena, n, n), noise = 0;
    UN_TRY(arena.status);
    for (int64_t j = 0; j < d; j++) {
        if (scatter->variances[j] > 0 && c->scales[j] == 0)
            return UNNORM_OK;
        noise = fmax(noise, c->grain[j] * scatter->variances[j]);
    }
    UN_TRY(un_scatter_square(scatter, NULL, gram));
    UN_TRY(un_eigen(n, gram, most, rising));
    if (!(rising[n - most] > fmax(LEAST_CORRECTED_SHARE * rising[n - 1], noise)))
        return UNNORM_OK;
    for (int64_t a = 0; a < most; a++) {
        result->variances[a] = sqrt(rising[n - 1 - a]);
        un_add_scaled(n, 1 / result->variances[a], gram + (n - 1 - a) * n, leading + a * n);
    }
    un_threaded_gemm(UN_A_B, most, d, n, leading, scatter->rows, 0, result->axes);
    result->rank = most;
    return rising[n - most] > LEAST_DIRECT_SHARE * rising[n - 1]
               ? UNNORM_OK
               : correct_axes(most, d, result->variances, result->axes);
}

/* One deviation for all moves an eigenvalue's share by at most MOST_ALIKE_RATIO². Says whether that
 * might carry one across the limit. */
static bool is_rank_in_doubt(int64_t n, const double *rising) {
    const double limit = LEAST_EIGENVALUE_SHARE * rising[n - 1];
    const double margin = MOST_ALIKE_RATIO * MOST_ALIKE_RATIO;
    for (int64_t i = 0; i < n; i++)
        if (rising[i] > limit / margin && rising[i] < limit * margin)
            return true;
    return false;
}

static unnorm_status decompose_square(const un_scatter *scatter, const columns *c,
                                      double *eigenvalues, double *vectors) {
    const int64_t side = un_scatter_side(scatter);
    un_fill(side * side, 0, vectors);
    UN_TRY(un_scatter_square(scatter, c->scales, vectors));
    return un_eigen(side, vectors, side, eigenvalues);
}

/* Replaces the scatter's own matrix or rows by B, in order of rising eigenvalue. Where it holds the
 * rows X, an eigenvector u of X D⁻² Xᵀ gives the row uᵀX. `work` is as large as B. */
static unnorm_status find_root(un_scatter *scatter, columns *c, double *eigenvalues, double *work) {
    const int64_t d = scatter->n_cols, side = un_scatter_side(scatter);
    UN_TRY(decompose_square(scatter, c, eigenvalues, work));
    if (c->are_alike && is_rank_in_doubt(side, eigenvalues)) {
        set_deviations(scatter, 0, c);
        UN_TRY(decompose_square(scatter, c, eigenvalues, work));
    }
    if (scatter->matrix) {
        for (int64_t i = 0; i < d; i++) {
            const double length = sqrt(fmax(eigenvalues[i], 0));
            for (int64_t j = 0; j < d; j++)
                scatter->matrix[i * d + j] = work[i * d + j] * length * c->deviations[j];
        }
        return UNNORM_OK;
    }
    UN_ARENA(arena);
    double *vectors = un_matrix(&arena, side, side), *b = un_scatter_cells(scatter);
    UN_TRY(arena.status);
    un_copy(side * side, work, vectors);
    un_threaded_gemm(UN_A_B, side, d, side, vectors, b, 0, work);
    for (int64_t i = 0; i < side; i++)
        for (int64_t j = 0; j < d; j++)
            b[i * d + j] = c->scales[j] > 0 ? work[i * d + j] : 0;
    return UNNORM_OK;
}

/* Whether a row of B, which is √λ qᵀD, has a λ above the Σ qⱼ² grainⱼ that rounding explains. */
static bool is_resolved(int64_t d, const columns *c, const double *row, double eigenvalue,
                        double largest) {
    double noise = 0;
    for (int64_t j = 0; j < d; j++)
        noise += pow(row[j] * c->scales[j], 2) * c->grain[j];
    return eigenvalue > 0 && eigenvalue > LEAST_EIGENVALUE_SHARE * largest + noise / eigenvalue;
}

/* Directions that were dropped from R are not orthogonal to the axes unless the columns have equal
 * deviations, so those that are not quite null add variance within the axes' span. This takes the
 * axes again, from all of B projected on that span. It overwrites B. */
static unnorm_status refine(int64_t side, int64_t d, double *b, un_axes *result) {
    const int64_t rank = result->rank;
    UN_ARENA(arena);
    double *along = un_matrix(&arena, side, rank);
    UN_TRY(arena.status);
    un_gemm_f64(UN_A_BT, side, rank, d, b, result->axes, 0, along);
    un_gemm_f64(UN_A_B, side, d, rank, along, result->axes, 0, b);
    UN_TRY(un_right_singular_vectors(side, d, b, result->variances));
    un_copy(rank * d, b, result->axes);
    return UNNORM_OK;
}

static unnorm_status use_correlations(un_scatter *scatter, columns *c, un_axes *result) {
    const int64_t d = scatter->n_cols, side = un_scatter_side(scatter);
    double *b = un_scatter_cells(scatter);
    UN_ARENA(arena);
    double *eigenvalues = un_vector(&arena, side), least_kept = INFINITY, most_dropped = 0;
    UN_TRY(arena.status);
    UN_TRY(find_root(scatter, c, eigenvalues, result->axes));
    UN_TRY(un_poll());
    for (int64_t i = side - 1; i >= 0; i--) {
        if (is_resolved(d, c, b + i * d, eigenvalues[i], eigenvalues[side - 1])) {
            un_copy(d, b + i * d, result->axes + d * result->rank++);
            least_kept = eigenvalues[i];
        } else {
            most_dropped = fmax(most_dropped, eigenvalues[i]);
        }
    }
    if (c->are_alike) {
        for (int64_t a = 0; a < result->rank; a++) {
            const double length = un_norm(d, result->axes + a * d);
            un_scale(d, 1 / length, result->axes + a * d);
            result->variances[a] = a > 0 ? fmin(length, result->variances[a - 1]) : length;
        }
        return UNNORM_OK;
    }
    if (result->rank > 0)
        UN_TRY(un_right_singular_vectors(result->rank, d, result->axes, result->variances));
    return most_dropped > 1e-6 * least_kept ? refine(side, d, b, result) : UNNORM_OK;
}

/* Leaves deviations in place of the result's variances. */
static unnorm_status decompose(const un_dataset *dataset, un_scatter *scatter, un_axes *result) {
    UN_ARENA(arena);
    columns c;
    UN_TRY(measure_columns(scatter, dataset->has_floats ? FLT_EPSILON : DBL_EPSILON, &arena, &c));
    if (scatter->rows && dataset->n_weighted_rows > 1)
        UN_TRY(try_covariance(scatter, &c, dataset->n_weighted_rows - 1, result));
    return result->rank > 0 ? UNNORM_OK : use_correlations(scatter, &c, result);
}

unnorm_status un_principal_axes(un_dataset *dataset, un_arena *arena, un_axes *result) {
    const int64_t d = dataset->n_cols;
    UN_ARENA(work);
    un_scatter scatter;
    UN_TRY(un_scatter_of(dataset, &work, &scatter));
    const int64_t side = un_scatter_side(&scatter);
    double *column_variances = un_vector(arena, d);
    *result = (un_axes){.mean = un_vector(arena, d), .column_variances = column_variances};
    result->axes = un_take_uncleared(arena, un_times(side, d), sizeof(double));
    result->variances = un_vector(arena, side);
    UN_TRY(arena->status);
    un_copy(d, scatter.mean, result->mean);
    un_copy(d, scatter.variances, column_variances);
    UN_TRY(un_comm_check(&dataset->comm, decompose(dataset, &scatter, result)));

    const int64_t n_found = result->rank;
    result->rank = 0;
    for (int64_t i = 0; i < n_found; i++) {
        double *axis = result->axes + i * d;
        un_scale(d, un_leading_sign(d, axis), axis);
        result->variances[i] *= result->variances[i];
        result->rank += result->variances[i] > LEAST_VARIANCE_SHARE * result->variances[0];
    }
    return UNNORM_OK;
}

bool un_has_only_leading_axes(const un_dataset *dataset, int64_t n_axes) {
    return n_axes > 0 && dataset->n_cols > un_min(dataset->n_rows, UN_MOST_NARROW_COLUMNS) &&
           un_suits_sparse_scatter(dataset, n_axes);
}

unnorm_status un_axes_to_whiten(un_dataset *dataset, int64_t n_axes, un_warnings *warnings,
                                un_arena *arena, un_axes *result) {
    if (!un_has_only_leading_axes(dataset, n_axes))
        return un_principal_axes(dataset, arena, result);
    un_scatter scatter;
    double rest = 0, kept = 0;
    UN_TRY(un_sparse_scatter_of(dataset, arena, &scatter));
    UN_TRY(un_sparse_scatter_axes(&scatter, NULL, n_axes, arena, result, &rest));
    for (int64_t a = 0; a < result->rank; a++)
        kept += result->variances[a];
    if (rest > 0)
        un_warn(warnings, UNNORM_WARNING_RANK_REDUCED,
                "the sparse rows are too wide for all their axes to be found, so densities, draws "
                "and shares of variance leave out all but the first %" PRId64
                ", which hold %.3g%% of the variance; the components are not affected",
                n_axes, 100 * kept / (kept + rest));
    return UNNORM_OK;
}
