/* Finds how many kinds of eruption a geyser has, from durations and waits of which one in thirteen
 * were never recorded. The rows are drawn from a mixture built by hand, so the answer is known. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include <unnorm/em.h>
#include <unnorm/gaussian_mixture.h>

#include "support/support.h"

enum {
    N_ERUPTIONS = 1000,
    N_CELLS = 2 * N_ERUPTIONS,
    MOST_KINDS = 5
};

static double *draw_eruptions(void) {
    const double weights[] = {0.65, 0.35}, means[] = {4.3, 80, 2, 54};
    const double covariances[] = {0.17, 0.9, 0.9, 36, 0.07, 0.4, 0.4, 34};
    double *rows = allocate(N_ERUPTIONS, 2, sizeof *rows);
    unnorm_model *truth = NULL;
    check(unnorm_gaussian_mixture_create(2, 2, &truth));
    check(unnorm_model_set(truth, "weights", weights, 2));
    check(unnorm_model_set(truth, "means", means, 4));
    check(unnorm_model_set(truth, "covariances", covariances, 8));
    check(unnorm_sample(truth, N_ERUPTIONS, /*seed*/ 1, rows, N_CELLS));
    unnorm_model_free(truth);
    return rows;
}

static void print_kinds(const unnorm_model *model, int64_t n_kinds) {
    double weights[MOST_KINDS], means[2 * MOST_KINDS];
    check(unnorm_model_get(model, "weights", weights, n_kinds));
    check(unnorm_model_get(model, "means", means, 2 * n_kinds));
    for (int64_t k = 0; k < n_kinds; k++)
        printf("%2.0f%% of eruptions last about %.1f minutes, with a wait of %.0f.\n",
               100 * weights[k], means[2 * k], means[2 * k + 1]);
}

int main(void) {
    double *rows = draw_eruptions(), *filled = allocate(N_ERUPTIONS, 2, sizeof *filled);
    for (int i = 1; i < N_CELLS; i += 13)
        rows[i] = NAN;

    unnorm_data *data = NULL;
    unnorm_estimator *em = NULL;
    unnorm_model *models[MOST_KINDS];
    check(unnorm_data_from_f64(rows, N_ERUPTIONS, 2, 2, 1, &data));
    check(unnorm_em_create(&em));
    check(unnorm_em_set_starts(em, 3));
    for (int i = 0; i < MOST_KINDS; i++)
        check(unnorm_gaussian_mixture_create(2, i + 1, &models[i]));

    double bic[MOST_KINDS];
    int64_t best = 0;
    check(unnorm_select_model(em, models, MOST_KINDS, data, UNNORM_BIC, bic, &best));
    for (int i = 0; i < MOST_KINDS; i++)
        printf("kinds %d   BIC %.1f%s\n", i + 1, bic[i], i == best ? "   best" : "");
    print_kinds(models[best], best + 1);

    check(unnorm_impute(models[best], data, filled, N_CELLS));
    printf("The first lasted %.1f minutes, so its wait was about %.0f.\n", rows[0], filled[1]);

    for (int i = 0; i < MOST_KINDS; i++)
        unnorm_model_free(models[i]);
    unnorm_estimator_free(em);
    unnorm_data_free(data);
    free(filled);
    free(rows);
    return 0;
}
