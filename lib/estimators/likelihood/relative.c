#include "estimators/likelihood/relative.h"

#include <math.h>

#include "numeric/blas.h"
#include "numeric/dense.h"
#include "numeric/lapack.h"
#include "numeric/orthogonal.h"

/* A pair of Gaussian sources has no curvature. This is the least that is believed, as a share of
 * their E gᵢyᵢ. */
static const double LEAST_CURVATURE = 0.02;

/* Newton's method leaves an error of about the square of its last step. */
static const double LAST_STRETCH = 1e-3;

enum {
    MAX_STRETCHES = 30
};

static const un_likelihood_ops *ops_of(const un_relative *r) {
    return r->model->kind->likelihood;
}

unnorm_status un_relative_open(un_relative *r, unnorm_model *model, un_view *view,
                               un_likelihood_rules rules, un_arena *arena) {
    *r = (un_relative){model, view, rules, model->kind->likelihood->shape(model)};
    const int64_t n = r->shape.n;
    double **matrices[] = {&r->base, &r->w, &r->work, &r->curvatures};
    for (int i = 0; i < UN_COUNT(matrices); i++)
        *matrices[i] = un_matrix(arena, n, n);
    r->lengths = un_vector(arena, n);
    r->slopes = un_vector(arena, n);
    r->means = un_vector(arena, un_detail_length(UN_CURVATURES, n));
    UN_TRY(arena->status);
    r->rules.orthogonal &= !r->shape.holds_directions;
    r->value_to_beat = INFINITY;
    un_relative_rebase(r);
    return UNNORM_OK;
}

void un_relative_rebase(un_relative *r) {
    const int64_t n = r->shape.n;
    ops_of(r)->get(r->model, r->base);
    for (int64_t i = 0; i < n; i++)
        r->lengths[i] = un_norm(n, r->base + i * n);
}

unnorm_status un_relative_normalize(un_relative *r, bool orthogonalize) {
    const int64_t n = r->shape.n;
    for (int64_t i = 0; i < n; i++)
        un_scale(n, 1 / r->lengths[i], r->base + i * n);
    bool singular = false;
    if (orthogonalize)
        UN_TRY(un_orthogonalize(n, r->base, &singular));
    if (singular)
        return UN_FAIL(UNNORM_ERROR_NUMERIC, "the starting filters are too nearly dependent to be "
                                             "made orthogonal; give another start, or none");
    for (int64_t i = 0; r->shape.holds_lengths && i < n; i++)
        un_scale(n, r->lengths[i], r->base + i * n);
    ops_of(r)->set(r->model, r->base);
    un_relative_rebase(r);
    return UNNORM_OK;
}

/* The entry (i, j) of the relative change that a unit of Xᵢⱼ makes. */
static double leverage(const un_relative *r, int64_t i, int64_t j) {
    return r->rules.orthogonal ? r->lengths[i] / r->lengths[j] : 1;
}

unnorm_status un_relative_move(un_relative *r, const double *step) {
    const int64_t n = r->shape.n;
    for (int64_t i = 0; i < n; i++)
        for (int64_t j = 0; j < n; j++)
            r->work[i * n + j] = i == j ? 0 : step[i * n + j] * leverage(r, i, j);
    UN_TRY(un_cayley(n, r->work));
    un_gemm_f64(UN_A_B, n, n, n, r->work, r->base, 0, r->w);
    for (int64_t i = 0; i < n; i++) {
        double *row = r->w + i * n;
        un_scale(n, r->shape.holds_lengths ? r->lengths[i] / un_norm(n, row) : exp(step[i * n + i]),
                 row);
    }
    ops_of(r)->set(r->model, r->w);
    return UNNORM_OK;
}

/* ∂L/∂X = E g yᵀ − I, less what the constraints forbid. */
static void find_gradient(const un_relative *r, const double *slopes, double *gradient) {
    const int64_t n = r->shape.n;
    if (r->rules.orthogonal) {
        for (int64_t i = 0; i < n; i++)
            for (int64_t j = 0; j < n; j++)
                gradient[i * n + j] = (slopes[i * n + j] * leverage(r, i, j) -
                                       slopes[j * n + i] * leverage(r, j, i)) /
                                      2;
        return;
    }
    un_copy(n * n, slopes, gradient);
    if (r->shape.holds_directions)
        un_fill(n * n, 0, gradient);
    if (r->shape.holds_lengths && !r->shape.holds_directions) {
        /* Row i is brought back to its length, which Xᵢⱼ changed by wᵢ·wⱼ/|wᵢ|². */
        double *gram = r->work;
        un_gemm_f64(UN_A_BT, n, n, n, r->w, r->w, 0, gram);
        for (int64_t i = 0; i < n; i++)
            un_add_scaled(n, (1 - slopes[i * n + i]) / gram[i * n + i], gram + i * n,
                          gradient + i * n);
    }
    for (int64_t i = 0; i < n; i++)
        gradient[i * n + i] = r->shape.holds_lengths ? 0 : slopes[i * n + i] - 1;
}

static unnorm_status find_log_determinant(const un_relative *r, bool is_orthogonal, double *value) {
    const int64_t n = r->shape.n;
    *value = 0;
    if (!isfinite(un_largest(n * n, r->w))) {
        *value = NAN;
    } else if (is_orthogonal) {
        for (int64_t i = 0; i < n; i++)
            *value += log(r->lengths[i]);
    } else {
        un_copy(n * n, r->w, r->work);
        UN_TRY(un_invert(n, r->work, value));
    }
    return UNNORM_OK;
}

unnorm_status un_relative_evaluate(un_relative *r, const double *step, double *value,
                                   double *gradient) {
    const int64_t n = r->shape.n;
    const un_detail detail = !gradient                      ? UN_SCALES
                             : r->value_to_beat > -INFINITY ? UN_CURVATURES
                                                            : UN_SLOPES;
    double log_determinant = 0;
    UN_TRY(un_relative_move(r, step));
    UN_TRY(find_log_determinant(r, gradient && r->rules.orthogonal, &log_determinant));
    UN_TRY(ops_of(r)->measure(r->model, r->view, r->rules, detail, r->means));
    *value = r->means[0] - log_determinant;
    if (!gradient)
        return UNNORM_OK;
    const double *slopes = r->means + 1;
    find_gradient(r, slopes, gradient);
    /* Processes must go on making passes of the same length. */
    double lower = *value < r->value_to_beat;
    if (detail == UN_CURVATURES)
        UN_TRY(un_comm_broadcast(&r->view->dataset->comm, &lower, 1));
    if (lower != 0) {
        r->value_to_beat = -INFINITY;
        un_copy(n * n, slopes + n * n, r->curvatures);
        for (int64_t i = 0; i < n; i++)
            r->slopes[i] = slopes[i * n + i];
    }
    return UNNORM_OK;
}

/* Turning rows i and j by θ has curvature hᵢⱼ + hⱼᵢ − E gᵢyᵢ − E gⱼyⱼ, and θ is in X twice. */
static void precondition_turn(const un_relative *r, int64_t i, int64_t j, double *v) {
    const int64_t n = r->shape.n;
    const double ratio = leverage(r, i, j) * leverage(r, i, j);
    const double pull = (r->slopes[i] + r->slopes[j]) / 2;
    const double bend = (r->curvatures[i * n + j] * ratio + r->curvatures[j * n + i] / ratio) / 2;
    const double curvature = fmax(fabs(bend - pull), LEAST_CURVATURE * pull + 1e-12);
    v[i * n + j] /= curvature;
    v[j * n + i] /= curvature;
}

/* The block is (hᵢⱼ, 1; 1, hⱼᵢ), with its least eigenvalue raised to the floor. */
static void precondition_pair(const un_relative *r, int64_t i, int64_t j, double *v) {
    const int64_t n = r->shape.n;
    double a = r->curvatures[i * n + j], b = r->curvatures[j * n + i];
    const double least = (a + b - hypot(a - b, 2)) / 2;
    const double lift = fmax(fmax(-least, LEAST_CURVATURE) - least, 0);
    a += lift;
    b += lift;
    const double upper = v[i * n + j], lower = v[j * n + i];
    v[i * n + j] = (b * upper - lower) / (a * b - 1);
    v[j * n + i] = (a * lower - upper) / (a * b - 1);
}

void un_relative_precondition(const un_relative *r, double *v) {
    const int64_t n = r->shape.n;
    for (int64_t i = 0; i < n; i++) {
        v[i * n + i] /= fmax(r->slopes[i] + r->curvatures[i * n + i], 1);
        for (int64_t j = 0; j < i; j++)
            (r->rules.orthogonal ? precondition_turn : precondition_pair)(r, i, j, v);
    }
}

/* The best length has E gᵢyᵢ = 1. The logarithm of that is nearly linear in the logarithm of the
 * length, which is where Newton's method works. */
unnorm_status un_relative_fit_lengths(un_relative *r) {
    const int64_t n = r->shape.n, n_tied = r->shape.n_tied;
    const double *slopes = r->means + 1, *bends = slopes + n;
    double largest = INFINITY;
    for (int round = 0; round < MAX_STRETCHES && largest > LAST_STRETCH; round++) {
        UN_TRY(ops_of(r)->measure(r->model, r->view, r->rules, UN_SCALES, r->means));
        largest = 0;
        for (int64_t first = 0; first < n; first += n_tied) {
            double slope = 0, bend = 0;
            for (int64_t i = first; i < first + n_tied; i++) {
                slope += slopes[i] / (double)n_tied;
                bend += bends[i] / (double)n_tied;
            }
            const double wanted = -log(slope) / (1 + bend / slope);
            const double log_scale = isnan(wanted) ? 0 : fmin(fmax(wanted, -2), 2);
            un_scale(n_tied * n, exp(log_scale), r->base + first * n);
            largest = fmax(largest, fabs(log_scale));
        }
        ops_of(r)->set(r->model, r->base);
        UN_TRY(un_comm_broadcast(&r->view->dataset->comm, &largest, 1));
    }
    return UNNORM_OK;
}
