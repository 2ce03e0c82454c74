/* Finds the two abilities behind six test scores, one in eleven of which were never recorded. The
 * scores are drawn from a model built by hand, so the answer is known. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "support/support.h"

enum {
    N_PEOPLE = 2000,
    N_TESTS = 6,
    N_FACTORS = 2,
    N_CELLS = N_PEOPLE * N_TESTS
};

static const char *const tests[N_TESTS] = {"reading", "words", "essay", "sums", "shapes", "logic"};
static const double true_loadings[N_FACTORS][N_TESTS] = {{9, 8, 7, 0, 0, 2}, {0, 0, 1, 8, 7, 6}};

static double *draw_scores(void) {
    const double mean[N_TESTS] = {50, 50, 50, 50, 50, 50};
    const double noise[N_TESTS] = {19, 36, 50, 36, 51, 60};
    double *scores = allocate(N_PEOPLE, N_TESTS, sizeof *scores);
    unnorm_model *truth = NULL;
    check(unnorm_factor_analysis_create(N_TESTS, N_FACTORS, &truth));
    check(unnorm_model_set(truth, "mean", mean, N_TESTS));
    check(unnorm_model_set(truth, "loadings", &true_loadings[0][0], N_FACTORS * N_TESTS));
    check(unnorm_model_set(truth, "noise_variances", noise, N_TESTS));
    check(unnorm_sample(truth, N_PEOPLE, /*seed*/ 1, scores, N_CELLS));
    unnorm_model_free(truth);
    return scores;
}

static void print_loadings(const unnorm_model *model) {
    double loadings[N_FACTORS][N_TESTS], uniquenesses[N_TESTS];
    check(unnorm_model_get(model, "basis", &loadings[0][0], N_FACTORS * N_TESTS));
    check(unnorm_model_get(model, "uniquenesses", uniquenesses, N_TESTS));
    printf("\n%-8s %13s %13s %12s\n", "test", "loadings", "true", "uniqueness");
    for (int j = 0; j < N_TESTS; j++)
        printf("%-8s %6.1f %6.1f %6.1f %6.1f %12.2f\n", tests[j], loadings[0][j], loadings[1][j],
               true_loadings[0][j], true_loadings[1][j], uniquenesses[j]);
}

int main(void) {
    double *scores = draw_scores(), *filled = allocate(N_PEOPLE, N_TESTS, sizeof *filled);
    for (int i = 0; i < N_CELLS; i += 11)
        scores[i] = NAN;

    unnorm_data *data = NULL;
    unnorm_model *model = NULL;
    unnorm_estimator *em = NULL;
    unnorm_report *report = NULL;
    check(unnorm_data_from_f64(scores, N_PEOPLE, N_TESTS, N_TESTS, 1, &data));
    check(unnorm_factor_analysis_create(N_TESTS, N_FACTORS, &model));
    check(unnorm_em_create(&em));
    check(unnorm_fit(em, model, data, &report));
    print_report(report);

    check(unnorm_factor_analysis_rotate(model, "varimax", /*normalize*/ 1));
    print_loadings(model);

    check(unnorm_impute(model, data, filled, N_CELLS));
    printf("\nThe first person scored %.0f in %s and %.0f in %s, so about %.0f in %s.\n", scores[1],
           tests[1], scores[2], tests[2], filled[0], tests[0]);

    unnorm_report_free(report);
    unnorm_estimator_free(em);
    unnorm_model_free(model);
    unnorm_data_free(data);
    free(filled);
    free(scores);
    return 0;
}
