/* Fits an exponential family that the library has never heard of: the generalised inverse Gaussian,
 *
 *     log p(x) = θ₀ x + θ₁ / x + θ₂ log x − log Z        on x > 0,
 *
 * whose Z is a Bessel function. Score matching needs only the three statistics. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include <unnorm/closed_form.h>
#include <unnorm/exponential_family.h>

#include "support/support.h"

enum {
    N_ROWS = 20000,
    N_STATISTICS = 3
};

static unnorm_status statistics_of(void *user, const double *x, int64_t n_rows, double *t) {
    (void)user;
    for (int64_t i = 0; i < n_rows; i++, t += N_STATISTICS) {
        t[0] = x[i];
        t[1] = 1 / x[i];
        t[2] = log(x[i]);
    }
    return UNNORM_OK;
}

/* θ = (−1, −2, 1): gamma draws of shape 2, each kept with probability exp(−2/x). */
static double draw(unsigned short state[3]) {
    for (;;) {
        const double x = -log((1 - erand48(state)) * (1 - erand48(state)));
        if (erand48(state) < exp(-2 / x))
            return x;
    }
}

int main(void) {
    double *x = allocate(N_ROWS, 1, sizeof *x);
    unsigned short state[3] = {1, 2, 3};
    for (int i = 0; i < N_ROWS; i++)
        x[i] = draw(state);
    unnorm_data *data = NULL;
    check(unnorm_data_from_f64(x, N_ROWS, 1, 1, 1, &data));

    /* With no `derivatives`, the library takes differences. */
    const unnorm_statistics statistics = {
        .size = sizeof statistics, .values = statistics_of, .thread_safe = 1};
    unnorm_model *model = NULL;
    check(unnorm_exponential_family_create_custom(1, N_STATISTICS, &statistics, &model));
    check(unnorm_model_set_choice(model, "domain", "non_negative"));

    unnorm_estimator *closed_form = NULL;
    check(unnorm_closed_form_create(&closed_form));
    check(unnorm_fit(closed_form, model, data, NULL));

    double theta[N_STATISTICS], errors[N_STATISTICS];
    check(unnorm_model_get(model, "coefficients", theta, N_STATISTICS));
    check(unnorm_model_get(model, "standard_errors", errors, N_STATISTICS));
    const char *names[] = {"x", "1/x", "log x"};
    const double truth[] = {-1, -2, 1};
    printf("statistic   truth   estimate   standard error\n");
    for (int k = 0; k < N_STATISTICS; k++)
        printf("%-9s %7.0f %10.3f %16.3f\n", names[k], truth[k], theta[k], errors[k]);

    unnorm_estimator_free(closed_form);
    unnorm_model_free(model);
    unnorm_data_free(data);
    free(x);
    return 0;
}
