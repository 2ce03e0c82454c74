/* The Dirichlet family, f = Σⱼ (aⱼ − 1) log xⱼ on the simplex: its log Z and its sampler. */
#include <math.h>

#include "base/system.h"
#include "models/exponential_family/manifold.h"
#include "numeric/dense.h"

/* log Z = Σⱼ log Γ(aⱼ) − log Γ(Σⱼ aⱼ) */
static unnorm_status derive(unnorm_model *model) {
    UN_TRY(un_manifold_derive(model));
    const double *a = un_values(model, FAMILY_CONCENTRATION);
    double total = 0, log_partition = 0;
    for (int64_t j = 0; j < model->sizes[UN_N_FEATURES]; j++) {
        if (!(a[j] > 0))
            return UNNORM_OK;
        total += a[j];
        log_partition += un_system_log_gamma(a[j]);
    }
    log_partition -= un_system_log_gamma(total);
    if (isfinite(log_partition)) {
        model->log_partition = log_partition;
        model->partition_origin = UN_PARTITION_EXACT;
    }
    return UNNORM_OK;
}

/* Gamma variates over their sum. One of shape a is one of shape a + 1 times U^(1/a), whose
 * logarithm does not underflow for a small a. */
static unnorm_status sample(const unnorm_model *model, un_random *random, int64_t n_rows,
                            double *rows) {
    const int64_t d = model->sizes[UN_N_FEATURES];
    const double *a = un_values(model, FAMILY_CONCENTRATION);
    if (model->partition_origin == UN_PARTITION_UNKNOWN)
        return UN_FAIL(UNNORM_ERROR_NUMERIC,
                       "a concentration is 0 or less, so there is no density to sample");
    for (double *x = rows; x < rows + n_rows * d; x += d) {
        double largest = -INFINITY, total = 0;
        for (int64_t j = 0; j < d; j++) {
            x[j] = log(un_random_gamma(random, a[j] + 1));
            x[j] += log(un_random_uniform(random)) / a[j];
            largest = fmax(largest, x[j]);
        }
        for (int64_t j = 0; j < d; j++) {
            x[j] = exp(x[j] - largest);
            total += x[j];
        }
        un_scale(d, 1 / total, x);
    }
    return UNNORM_OK;
}

const un_family_spec un_dirichlet_family = {&un_on_manifold,       UN_DOMAIN_SIMPLEX,
                                            .terms = UN_LOG_TERMS, .squares_distance = true,
                                            .derive = derive,      .sample = sample};
