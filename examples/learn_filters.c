/* Learns an overcomplete set of filters from photographs by score matching. */
#include <getopt.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "support/support.h"

static const char usage[] =
    "Usage: learn_filters [OPTION]... IMAGE...\n"
    "Fits overcomplete ICA to patches of the images (PNG, JPEG, BMP, GIF or PNM) by score\n"
    "matching, and draws the pattern that each filter responds to.\n"
    "\n"
    "  --patch-size N   side of a patch in pixels (12)\n"
    "  --patches N      how many patches to cut (50000)\n"
    "  --components N   principal components kept (5/9 of a patch's pixels: 80)\n"
    "  --filters N      filters to learn (three per component: 240)\n"
    "  --iterations N   most iterations to run (200)\n"
    "  --seed N         seed for the patches and the start (0)\n"
    "  --picture FILE   where to write the mosaic (filters.png)\n"
    "  --model FILE     where to write the model (filters.unnorm)\n"
    "  --help           show this text\n";

typedef struct settings {
    int64_t patch_size, n_patches, n_components, n_filters, n_iterations, seed;
    const char *picture, *model;
} settings;

static settings parse_options(int argc, char **argv) {
    static const struct option options[] = {
        {"patch-size", required_argument, NULL, 'p'},
        {"patches", required_argument, NULL, 'n'},
        {"components", required_argument, NULL, 'c'},
        {"filters", required_argument, NULL, 'f'},
        {"iterations", required_argument, NULL, 'i'},
        {"seed", required_argument, NULL, 's'},
        {"picture", required_argument, NULL, 'o'},
        {"model", required_argument, NULL, 'm'},
        {"help", no_argument, NULL, 'h'},
        {0},
    };
    settings s = {.patch_size = 12,
                  .n_patches = 50000,
                  .n_iterations = 200,
                  .picture = "filters.png",
                  .model = "filters.unnorm"};
    for (int key = 0; (key = getopt_long(argc, argv, "h", options, NULL)) != -1;) {
        switch (key) {
        case 'p':
            s.patch_size = whole_number("--patch-size", optarg, 2, 64);
            break;
        case 'n':
            s.n_patches = whole_number("--patches", optarg, 2, 10000000);
            break;
        case 'c':
            s.n_components = whole_number("--components", optarg, 1, 4095);
            break;
        case 'f':
            s.n_filters = whole_number("--filters", optarg, 1, 100000);
            break;
        case 'i':
            s.n_iterations = whole_number("--iterations", optarg, 0, INT64_MAX);
            break;
        case 's':
            s.seed = whole_number("--seed", optarg, 0, INT64_MAX);
            break;
        case 'o':
            s.picture = optarg;
            break;
        case 'm':
            s.model = optarg;
            break;
        case 'h':
            fputs(usage, stdout);
            exit(0);
        default:
            die("see --help for the options");
        }
    }
    if (optind == argc)
        die("name at least one image; see --help");
    if (s.n_components == 0)
        s.n_components = s.patch_size * s.patch_size * 5 / 9;
    if (s.n_filters == 0)
        s.n_filters = 3 * s.n_components;
    return s;
}

int main(int argc, char **argv) {
    const settings s = parse_options(argc, argv);
    const int64_t n_pixels = s.patch_size * s.patch_size;
    check_writable(s.model);
    check_writable(s.picture);

    unnorm_model *ica = NULL;
    check(unnorm_overcomplete_ica_create(n_pixels, s.n_components, s.n_filters, &ica));

    double *patches =
        patches_from_files(argv + optind, argc - optind, s.patch_size, s.n_patches, s.seed);
    unnorm_data *data = NULL;
    check(unnorm_data_from_f64(patches, s.n_patches, n_pixels, n_pixels, 1, &data));

    unnorm_estimator *score_matching = NULL;
    check(unnorm_score_matching_create(&score_matching));
    check(unnorm_estimator_set_seed(score_matching, s.seed));
    check(unnorm_estimator_set_max_iterations(score_matching, s.n_iterations));
    check(unnorm_estimator_set_precision(score_matching, UNNORM_FLOAT));
    check(unnorm_estimator_set_progress(score_matching, print_progress, NULL));

    printf("Fitting %" PRId64 " filters to %" PRId64 " patches of %" PRId64 " x %" PRId64
           " in %" PRId64 " components\n",
           s.n_filters, s.n_patches, s.patch_size, s.patch_size, s.n_components);
    unnorm_report *report = NULL;
    check(unnorm_fit(score_matching, ica, data, &report));
    print_report(report);

    check(unnorm_model_save(ica, s.model));
    printf("The model is in %s\n", s.model);
    write_mosaic(s.picture, ica, "basis", s.patch_size, 0);
    printf("The picture is in %s\n", s.picture);

    unnorm_report_free(report);
    unnorm_estimator_free(score_matching);
    unnorm_data_free(data);
    unnorm_model_free(ica);
    free(patches);
    return 0;
}
