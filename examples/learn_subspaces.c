/* Learns independent subspaces, a model of complex cells, from photographs by score matching. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "support/support.h"

enum {
    PATCH_SIZE = 12,
    N_PIXELS = PATCH_SIZE * PATCH_SIZE,
    N_COMPONENTS = 64,
    SUBSPACE_SIZE = 4,
    N_ITERATIONS = 60
};

int main(int argc, char **argv) {
    int64_t n_patches = 50000;
    if (argc > 2 && strcmp(argv[1], "--patches") == 0) {
        n_patches = whole_number(argv[1], argv[2], N_PIXELS, 10000000);
        argc -= 2;
        argv += 2;
    }
    if (argc < 2 || argv[1][0] == '-')
        die("usage: learn_subspaces [--patches N] IMAGE...\n"
            "Fits ISA to patches of the images and draws the subspaces in subspaces.png.");

    double *patches = patches_from_files(argv + 1, argc - 1, PATCH_SIZE, n_patches, /*seed*/ 0);
    unnorm_data *data = NULL;
    check(unnorm_data_from_f64(patches, n_patches, N_PIXELS, N_PIXELS, 1, &data));

    unnorm_model *isa = NULL;
    check(unnorm_isa_create(N_PIXELS, N_COMPONENTS, SUBSPACE_SIZE, &isa));

    unnorm_estimator *score_matching = NULL;
    check(unnorm_score_matching_create(&score_matching));
    check(unnorm_estimator_set_max_iterations(score_matching, N_ITERATIONS));
    check(unnorm_estimator_set_precision(score_matching, UNNORM_FLOAT));
    check(unnorm_estimator_set_progress(score_matching, print_progress, NULL));

    unnorm_report *report = NULL;
    check(unnorm_fit(score_matching, isa, data, &report));
    print_report(report);

    /* ISA's log Z is exact, so its densities are normalised. */
    double *log_densities = allocate(n_patches, 1, sizeof *log_densities), sum = 0;
    check(unnorm_log_density(isa, data, log_densities, n_patches));
    for (int64_t i = 0; i < n_patches; i++)
        sum += log_densities[i];
    printf("The mean log-density of a patch is %.2f\n", sum / (double)n_patches);

    write_mosaic("subspaces.png", isa, "basis", PATCH_SIZE, /*n_columns*/ SUBSPACE_SIZE * 2L);
    printf("The picture is in subspaces.png, with two subspaces to a row\n");

    free(log_densities);
    unnorm_report_free(report);
    unnorm_estimator_free(score_matching);
    unnorm_model_free(isa);
    unnorm_data_free(data);
    free(patches);
    return 0;
}
