/* Rotating the factors towards simple structure. */
#include <math.h>
#include <string.h>

#include <unnorm/factor.h>

#include "base/threads.h"
#include "models/factor/factor.h"
#include "models/factor/oblique.h"
#include "numeric/blas.h"
#include "numeric/dense.h"
#include "numeric/lapack.h"

typedef enum rotation {
    NONE,
    VARIMAX,
    QUARTIMAX,
    PROMAX,
    OBLIMIN,
    GEOMIN
} rotation;

static const char *const names[] = {"none", "varimax", "quartimax", "promax", "oblimin", "geomin"};

enum {
    MOST_SWEEPS = 2000,
    PROMAX_POWER = 4
};

/* A pair of factors is left alone once the criterion's slope in their plane, as a share of its
 * size, is below this. */
static const double LEAST_SLOPE = 1e-11;

static void turn(int64_t n, double angle, double *x, double *y) {
    const double c = cos(angle), s = sin(angle);
    for (int64_t j = 0; j < n; j++) {
        const double first = x[j];
        x[j] = c * first + s * y[j];
        y[j] = c * y[j] - s * first;
    }
}

/* The best angle for one pair of factors (Kaiser 1958). With z = (x + iy)² for each column, it is
 * a quarter of the argument of Σz² − γ(Σz)²/d. */
static double best_angle(int64_t d, double gamma, const double *x, const double *y) {
    double u = 0, v = 0, real = 0, imaginary = 0, size = 0;
    for (int64_t j = 0; j < d; j++) {
        const double a = x[j] * x[j] - y[j] * y[j], b = 2 * x[j] * y[j];
        u += a;
        v += b;
        real += a * a - b * b;
        imaginary += 2 * a * b;
        size += a * a + b * b;
    }
    real -= gamma * (u * u - v * v) / (double)d;
    imaginary -= gamma * 2 * u * v / (double)d;
    const bool at_best = fabs(imaginary) <= LEAST_SLOPE * size && real >= -LEAST_SLOPE * size;
    return at_best ? 0 : atan2(imaginary, real) / 4;
}

/* Maximises Σ l⁴ − (γ/d) Σₐ (Σⱼ l²)², one plane at a time, which unlike a gradient method does not
 * stall at a symmetric start. Varimax has γ = 1, and quartimax γ = 0. */
static unnorm_status orthomax(int64_t k, int64_t d, double gamma, double *l, double *t) {
    bool moved = true;
    for (int sweep = 0; moved && sweep < MOST_SWEEPS; sweep++) {
        UN_TRY(un_poll());
        moved = false;
        for (int64_t a = 0; a < k; a++) {
            for (int64_t b = a + 1; b < k; b++) {
                const double angle = best_angle(d, gamma, l + a * d, l + b * d);
                if (angle == 0)
                    continue;
                turn(d, angle, l + a * d, l + b * d);
                turn(k, angle, t + a * k, t + b * k);
                moved = true;
            }
        }
    }
    return UNNORM_OK;
}

/* Promax (Hendrickson and White 1964) finds by least squares the U that brings U·L nearest to L
 * with its small entries shrunk by a power. The rows of U are scaled to give the factors unit
 * variance, which is the diagonal of (UUᵀ)⁻¹. */
static unnorm_status make_oblique(int64_t k, int64_t d, const double *l, double *t) {
    UN_ARENA(arena);
    double *target = un_matrix(&arena, k, d), *u = un_matrix(&arena, k, k);
    double *gram = un_matrix(&arena, k, k), log_determinant = 0;
    UN_TRY(arena.status);
    for (int64_t i = 0; i < k * d; i++)
        target[i] = copysign(pow(l[i], PROMAX_POWER), l[i]);
    un_gemm_f64(UN_A_BT, k, k, d, target, l, 0, u);
    un_add_gram_f64(k, d, l, gram);
    bool independent = un_cholesky(k, gram) == k;
    for (int64_t a = 0; independent && a < k; a++)
        independent = gram[a * k + a] > 1e-5;
    if (independent) {
        un_cholesky_solve(k, gram, k, u);
        un_transpose(k, k, u, gram);
        UN_TRY(un_invert(k, gram, &log_determinant));
    }
    if (!independent || !isfinite(log_determinant))
        return UN_FAIL(UNNORM_ERROR_NUMERIC, "promax needs every factor to explain something; "
                                             "lower n_components, or use varimax");
    for (int64_t a = 0; a < k; a++)
        un_scale(k, un_norm(k, gram + a * k), u + a * k);
    un_copy(k * k, t, gram);
    un_gemm_f64(UN_A_B, k, k, k, u, gram, 0, t);
    return UNNORM_OK;
}

/* Puts the strongest factor first, and makes the largest loading of each positive. A factor's
 * strength is the variance that it explains; promax takes the squares of its loadings alone. */
static unnorm_status arrange(int64_t k, int64_t d, rotation which, const double *standardized,
                             double *t) {
    UN_ARENA(arena);
    double *l = un_matrix(&arena, k, d), *correlations = un_matrix(&arena, k, d);
    double *u = un_matrix(&arena, k, k), *strengths = un_vector(&arena, k), log_determinant = 0;
    int64_t *order = un_take(&arena, k, sizeof *order);
    UN_TRY(arena.status);
    un_transpose(k, k, t, u);
    UN_TRY(un_invert(k, u, &log_determinant));
    un_gemm_f64(UN_A_B, k, d, k, t, standardized, 0, l);
    un_gemm_f64(UN_A_B, k, d, k, which >= OBLIMIN ? u : t, standardized, 0, correlations);
    for (int64_t a = 0; a < k; a++) {
        strengths[a] = un_dot(d, l + a * d, correlations + a * d);
        un_scale(k, un_leading_sign(d, l + a * d), t + a * k);
    }
    UN_TRY(un_order_falling(k, strengths, order));
    return un_reorder_rows(k, k, order, t);
}

/* The oblique rotations and the order of the factors read the standardised loadings, which have no
 * units. Each oblique rotation starts from varimax. */
static unnorm_status find_rotation(const un_factors *f, rotation which, bool normalize, double *t) {
    const int64_t d = f->d, k = f->k;
    UN_ARENA(arena);
    double *standardized = un_matrix(&arena, k, d), *weighted = un_matrix(&arena, k, d);
    double *l = un_matrix(&arena, k, d);
    UN_TRY(arena.status);
    const double largest = un_largest(k * d, f->loadings);
    for (int64_t j = 0; j < d; j++) {
        double common = 0;
        for (int64_t a = 0; a < k; a++)
            common += pow(f->loadings[a * d + j], 2);
        const double deviation = sqrt(common + f->noise[j]);
        const double unit = normalize ? sqrt(common) : which >= PROMAX ? deviation : largest;
        for (int64_t a = 0; a < k && common > 1e-20 * f->noise[j]; a++) {
            standardized[a * d + j] = f->loadings[a * d + j] / deviation;
            l[a * d + j] = weighted[a * d + j] = f->loadings[a * d + j] / unit;
        }
    }
    for (int64_t a = 0; a < k; a++)
        t[a * k + a] = 1;
    UN_TRY(orthomax(k, d, which == QUARTIMAX ? 0 : 1, l, t));
    if (which == PROMAX) {
        un_gemm_f64(UN_A_B, k, d, k, t, standardized, 0, l);
        UN_TRY(make_oblique(k, d, l, t));
    } else if (which >= OBLIMIN && k > 1 && un_largest(k * d, weighted) > 0) {
        UN_TRY(un_rotate_obliquely(which == GEOMIN ? UN_GEOMIN : UN_QUARTIMIN, k, d, weighted, t));
    }
    return arrange(k, d, which, standardized, t);
}

/* A file of release 1.0 does not name its rotation. */
const char *un_factor_rotation_name(const unnorm_model *model) {
    const double *criterion = un_values(model, FACTOR_ROTATION_CRITERION);
    if (!un_values(model, FACTOR_ROTATION))
        return names[NONE];
    return criterion && *criterion >= 0 && *criterion < UN_COUNT(names) ? names[(int)*criterion]
                                                                        : "unknown";
}

static unnorm_status rotate(unnorm_model *model, rotation which, bool normalize) {
    un_drop_array(model, FACTOR_ROTATION);
    un_drop_array(model, FACTOR_ROTATION_CRITERION);
    if (which != NONE) {
        UN_ARENA(arena);
        un_factors f;
        UN_TRY(un_factors_of(model, &arena, &f));
        UN_TRY(un_make_array(model, FACTOR_ROTATION));
        UN_TRY(find_rotation(&f, which, normalize, un_values(model, FACTOR_ROTATION)));
        UN_TRY(un_factor_record(model, FACTOR_ROTATION_CRITERION, which));
    }
    return un_model_refresh(model);
}

unnorm_status unnorm_factor_analysis_rotate(unnorm_model *model, const char *criterion,
                                            int normalize) {
    UN_TRY(un_model_check_kind(model, &un_factor_analysis));
    UN_REQUIRE(criterion);
    UN_TRY(un_model_check_ready(model));
    un_list known = {0};
    for (int i = 0; i < UN_COUNT(names); i++) {
        un_list_add(&known, "'%s'", names[i]);
        if (strcmp(names[i], criterion) != 0)
            continue;
        unnorm_model *clone = NULL;
        UN_TRY(unnorm_model_clone(model, &clone));
        return un_model_commit(model, clone, rotate(clone, i, normalize != 0));
    }
    return UN_FAIL(UNNORM_ERROR_ARGUMENT, "the rotation must be one of %s, not '%s'", known.text,
                   criterion);
}
