/* Regresses a count y on a dose x, without assuming that its variance equals its mean. The model is
 * Conway and Maxwell's,
 *
 *     log p(y | x) = (θ₀ + θ₁ x) y − θ₂ log y! − log Z(x),
 *
 * whose Z has no closed form unless θ₂ = 1, where it is Poisson's. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include <unnorm/unnorm.h>

#include "support/support.h"

enum {
    N_ROWS = 2000,
    N_DRAWS = 1000,
    N_COLUMNS = 2,
    N_STATISTICS = 3
};

static unnorm_status statistics_of(void *user, const double *row, int64_t n_rows, double *t) {
    (void)user;
    for (int64_t i = 0; i < n_rows; i++, row += N_COLUMNS, t += N_STATISTICS) {
        const double y = row[0], dose = row[1];
        t[0] = y;
        t[1] = y * dose;
        t[2] = -lgamma(y + 1);
    }
    return UNNORM_OK;
}

/* The arrivals of a process of unit rate before the time `mean`. */
static double draw_poisson(double mean, unsigned short state[3]) {
    double count = 0;
    while ((mean += log(1 - erand48(state))) > 0)
        count++;
    return count;
}

/* Draws a count for each of many subjects who get the same dose. */
static double mean_count_at(const unnorm_model *model, double dose) {
    double doses[N_DRAWS], rows[N_DRAWS][N_COLUMNS], mean = 0;
    for (int i = 0; i < N_DRAWS; i++)
        doses[i] = dose;
    unnorm_sampler *sampler = NULL;
    check(unnorm_sampler_create(&sampler));
    check(unnorm_sampler_draw_given(sampler, model, doses, N_DRAWS, 1, &rows[0][0],
                                    (int64_t)N_DRAWS * N_COLUMNS));
    unnorm_sampler_free(sampler);
    for (int i = 0; i < N_DRAWS; i++)
        mean += rows[i][0] / N_DRAWS;
    return mean;
}

int main(void) {
    const double truth[] = {0.5, 1, 1};
    double(*rows)[N_COLUMNS] = allocate(N_ROWS, N_COLUMNS, sizeof(double));
    unsigned short state[3] = {1, 2, 3};
    for (int i = 0; i < N_ROWS; i++) {
        rows[i][1] = 2 * erand48(state);
        rows[i][0] = draw_poisson(exp(truth[0] + truth[1] * rows[i][1]), state);
    }
    unnorm_data *data = NULL;
    check(unnorm_data_from_f64(&rows[0][0], N_ROWS, N_COLUMNS, N_COLUMNS, 1, &data));

    /* lgamma writes a global variable, so the callback is not declared thread-safe. */
    const unnorm_statistics statistics = {.size = sizeof statistics, .values = statistics_of};
    unnorm_model *model = NULL;
    check(unnorm_exponential_family_create_custom(N_COLUMNS, N_STATISTICS, &statistics, &model));
    check(unnorm_model_set_domain(model, 0, "count", NAN, NAN));
    check(unnorm_model_set_domain(model, 1, "given", NAN, NAN));

    /* With one column to model, pseudo-likelihood is the likelihood. */
    unnorm_estimator *estimator = NULL;
    check(unnorm_pseudo_likelihood_create(&estimator));
    check(unnorm_fit(estimator, model, data, NULL));

    double theta[N_STATISTICS], errors[N_STATISTICS];
    check(unnorm_model_get(model, "coefficients", theta, N_STATISTICS));
    check(unnorm_model_get(model, "standard_errors", errors, N_STATISTICS));
    const char *names[] = {"y", "y x", "-log y!"};
    printf("statistic   truth   estimate   standard error\n");
    for (int k = 0; k < N_STATISTICS; k++)
        printf("%-9s %7.1f %10.3f %16.3f\n", names[k], truth[k], theta[k], errors[k]);
    printf("At a dose of 1, the mean of the model's draws is %.2f\n", mean_count_at(model, 1));

    unnorm_estimator_free(estimator);
    unnorm_model_free(model);
    unnorm_data_free(data);
    free(rows);
    return 0;
}
