/* The von Mises–Fisher family, f = η·x on the sphere, with κ = |η|: its log Z and its sampler. */
#include <float.h>
#include <math.h>

#include "base/system.h"
#include "models/exponential_family/manifold.h"
#include "numeric/dense.h"

/* Beyond this the first term of Debye's expansion is as good as rounding lets the series be. */
static const double MOST_SUMMED_KAPPA = 1e7;

/* Z = (2π)^h I_ν(κ)/κ^ν = 2π^h Σₖ (κ²/4)ᵏ / (k! Γ(h + k)), where h = d/2 and ν = h − 1. The sum
 * goes outwards from its largest term. */
static double log_partition_of(double d, double kappa) {
    const double h = d / 2, nu = h - 1, r = hypot(nu, kappa), y = kappa * kappa / 4;
    if (kappa > MOST_SUMMED_KAPPA)
        return h * log(2 * M_PI) + r - nu * log(nu + r) - log(2 * M_PI * r) / 2;
    const int64_t peak = (int64_t)((r - nu) / 2);
    double sum = 1, term = 1;
    for (int64_t k = peak + 1; term > DBL_EPSILON / 4; k++) {
        term *= y / ((double)k * (nu + (double)k));
        sum += term;
    }
    term = 1;
    for (int64_t k = peak; k > 0 && term > DBL_EPSILON / 4; k--) {
        term *= (double)k * (nu + (double)k) / y;
        sum += term;
    }
    const double k = (double)peak;
    return M_LN2 + h * log(M_PI) + log(sum) + (peak > 0 ? k * log(y) : 0) -
           un_system_log_gamma(k + 1) - un_system_log_gamma(h + k);
}

static unnorm_status derive(unnorm_model *model) {
    UN_TRY(un_manifold_derive(model));
    const int64_t d = model->sizes[UN_N_FEATURES];
    const double kappa = un_norm(d, un_values(model, FAMILY_LINEAR));
    if (!isfinite(kappa * kappa))
        return UN_FAIL(UNNORM_ERROR_NUMERIC, "the length of the coefficients overflows");
    model->log_partition = log_partition_of((double)d, kappa);
    model->partition_origin = UN_PARTITION_EXACT;
    return UNNORM_OK;
}

/* 1 − cos of the angle to the mean direction, by rejection from a transformed beta variate (Wood
 * 1994). Unlike the cosine, it keeps its digits when κ is large. */
static double draw_versine(un_random *random, double d, double kappa) {
    const double b = (d - 1) / (2 * kappa + hypot(2 * kappa, d - 1)), mode = 2 * b / (1 + b);
    for (;;) {
        const double near = b * un_random_gamma(random, (d - 1) / 2);
        const double t = 2 * near / (near + un_random_gamma(random, (d - 1) / 2));
        const double log_ratio =
            kappa * (mode - t) + (d - 1) * log((mode + t - mode * t) / (mode * (2 - mode)));
        if (log(un_random_uniform(random)) <= log_ratio)
            return t;
    }
}

static unnorm_status sample(const unnorm_model *model, un_random *random, int64_t n_rows,
                            double *rows) {
    const int64_t d = model->sizes[UN_N_FEATURES];
    const double *eta = un_values(model, FAMILY_LINEAR), kappa = un_norm(d, eta);
    UN_ARENA(arena);
    double *mean = un_vector(&arena, d);
    UN_TRY(arena.status);
    for (int64_t j = 0; j < d; j++)
        mean[j] = kappa > 1e-100 ? eta[j] / kappa : j == 0;
    for (double *x = rows; x < rows + n_rows * d; x += d) {
        const double t = draw_versine(random, (double)d, kappa);
        un_random_normals(random, x, d);
        un_add_scaled(d, -un_dot(d, mean, x), mean, x);
        un_scale(d, sqrt(t * (2 - t)) / un_norm(d, x), x);
        un_add_scaled(d, 1 - t, mean, x);
    }
    return UNNORM_OK;
}

const un_family_spec un_von_mises_fisher_family = {&un_on_manifold, UN_DOMAIN_SPHERE,
                                                   .terms = UN_LINEAR_TERMS, .derive = derive,
                                                   .sample = sample};
