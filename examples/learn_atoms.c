/* Learns a sparse code for photographs, as Olshausen and Field did, and encodes patches with it. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "support/support.h"

enum {
    PATCH_SIZE = 12,
    N_PIXELS = PATCH_SIZE * PATCH_SIZE,
    N_ATOMS = 2 * N_PIXELS,
    BATCH_SIZE = 1000,
    N_ITERATIONS = 20
};

int main(int argc, char **argv) {
    int64_t n_patches = 100000;
    if (argc > 2 && strcmp(argv[1], "--patches") == 0) {
        n_patches = whole_number(argv[1], argv[2], N_ATOMS, 10000000);
        argc -= 2;
        argv += 2;
    }
    if (argc < 2 || argv[1][0] == '-')
        die("usage: learn_atoms [--patches N] IMAGE...\n"
            "Fits sparse coding to patches of the images and draws the atoms in atoms.png.");
    check_writable("atoms.png");

    double *patches =
        whitened_patches_from_files(argv + 1, argc - 1, PATCH_SIZE, n_patches, /*seed*/ 0);
    unnorm_data *data = NULL;
    check(unnorm_data_from_f64(patches, n_patches, N_PIXELS, N_PIXELS, 1, &data));

    unnorm_model *dictionary = NULL;
    check(unnorm_sparse_coding_create(N_PIXELS, N_ATOMS, &dictionary));
    check(unnorm_model_set_number(dictionary, "alpha", 1.5));

    unnorm_estimator *em = NULL;
    check(unnorm_em_create(&em));
    check(unnorm_estimator_set_batch_size(em, BATCH_SIZE));
    check(unnorm_estimator_set_max_iterations(em, N_ITERATIONS));
    check(unnorm_estimator_set_precision(em, UNNORM_FLOAT));
    check(unnorm_estimator_set_progress(em, print_progress, NULL));

    unnorm_report *report = NULL;
    check(unnorm_fit(em, dictionary, data, &report));
    print_report(report);

    /* Most codes are zero, so they are kept as compressed rows. */
    unnorm_codes *codes = NULL;
    double noise_variance = 0;
    check(unnorm_sparse_coding_encode(dictionary, data, UNNORM_FLOAT, &codes));
    check(unnorm_model_get(dictionary, "noise_variance", &noise_variance, 1));
    printf("A patch uses %.1f of the %d atoms, which leave %.0f%% of its variance\n",
           (double)unnorm_codes_count(codes) / (double)n_patches, N_ATOMS, 100 * noise_variance);

    write_mosaic("atoms.png", dictionary, "atoms", PATCH_SIZE, /*n_columns*/ 24);
    printf("The picture is in atoms.png\n");

    unnorm_codes_free(codes);
    unnorm_report_free(report);
    unnorm_estimator_free(em);
    unnorm_model_free(dictionary);
    unnorm_data_free(data);
    free(patches);
    return 0;
}
