/* Hosoya and Hyvärinen's model of V2, from photographs to saved models and back to responses. The
 * three steps are chained as streams, so the patches and their 1,296 responses are never stored. */
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "support/support.h"

static const char usage[] =
    "Usage: v2_pipeline learn [--patches N] [--components N] NAME IMAGE...\n"
    "       v2_pipeline respond NAME IMAGE\n"
    "The first fits four units per component (108) to patches (100000) of the images, and saves\n"
    "NAME-contrast.unnorm, NAME-cells.unnorm and NAME-units.unnorm. The second loads those, and\n"
    "prints as CSV each unit's response to patches that cover the image, 16 pixels apart.";

enum {
    SIDE = 32,
    PIXELS = SIDE * SIDE,
    STRIDE = 16,
    N_ITERATIONS = 40,
    MOST_PATCHES_FOR_SKEW = 20000,
    PATH_BYTES = 4096
};

enum {
    CONTRAST,
    CELLS,
    UNITS,
    N_STEPS
};

static const char *path_of(const char *name, int step, char path[PATH_BYTES]) {
    const char *const steps[] = {"contrast", "cells", "units"};
    if (snprintf(path, PATH_BYTES, "%s-%s.unnorm", name, steps[step]) >= PATH_BYTES)
        die("the name is too long");
    return path;
}

static void create(int64_t n_components, unnorm_model *models[N_STEPS]) {
    check(unnorm_contrast_normalization_create(PIXELS, &models[CONTRAST]));

    const double frequencies[] = {1.0 / 8, 1.0 / 6, 1.0 / 4};
    check(unnorm_complex_cells_create(SIDE, 6, 12, frequencies, 3, &models[CELLS]));
    check(unnorm_model_set_choice(models[CELLS], "center", "cells"));

    const int64_t n_cells = (int64_t)3 * 12 * 6 * 6, n_units = 4 * n_components;
    double *ones = allocate(n_units, 1, sizeof *ones);
    for (int64_t k = 0; k < n_units; k++)
        ones[k] = 1;
    check(unnorm_overcomplete_ica_create(n_cells, n_components, n_units, &models[UNITS]));
    check(unnorm_model_set_choice(models[UNITS], "potential", "sqrt"));
    check(unnorm_model_set(models[UNITS], "filter_weights", ones, n_units));
    check(unnorm_model_fix(models[UNITS], "filter_weights", 1));
    free(ones);
}

/* The units' outputs for some patches, n_patches × n_units. The caller frees them. */
static float *outputs_for(unnorm_model *const models[N_STEPS], const unnorm_data *patches,
                          int64_t n_patches, int64_t *n_units) {
    unnorm_data *normalized = NULL, *cells = NULL;
    check(unnorm_data_from_transform(models[CONTRAST], patches, UNNORM_FLOAT, &normalized));
    check(unnorm_data_from_transform(models[CELLS], normalized, UNNORM_FLOAT, &cells));
    check(unnorm_transform_width(models[UNITS], n_units));
    float *outputs = allocate(n_patches, *n_units, sizeof *outputs);
    check(unnorm_transform_f32(models[UNITS], cells, outputs, n_patches * *n_units));
    unnorm_data_free(cells);
    unnorm_data_free(normalized);
    return outputs;
}

static void fit_steps(unnorm_model *models[N_STEPS], const unnorm_data *patches) {
    unnorm_estimator *plug_in = NULL, *score_matching = NULL;
    unnorm_data *normalized = NULL, *cells = NULL;
    check(unnorm_plug_in_create(&plug_in));
    check(unnorm_fit(plug_in, models[CONTRAST], patches, NULL));
    check(unnorm_data_from_transform(models[CONTRAST], patches, UNNORM_FLOAT, &normalized));
    check(unnorm_fit(plug_in, models[CELLS], normalized, NULL));
    check(unnorm_data_from_transform(models[CELLS], normalized, UNNORM_FLOAT, &cells));

    unnorm_report *report = NULL;
    check(unnorm_score_matching_create(&score_matching));
    check(unnorm_estimator_set_max_iterations(score_matching, N_ITERATIONS));
    check(unnorm_estimator_set_precision(score_matching, UNNORM_FLOAT));
    check(unnorm_estimator_set_progress(score_matching, print_progress, NULL));
    check(unnorm_fit(score_matching, models[UNITS], cells, &report));
    print_report(report);

    unnorm_report_free(report);
    unnorm_data_free(cells);
    unnorm_data_free(normalized);
    unnorm_estimator_free(score_matching);
    unnorm_estimator_free(plug_in);
}

/* The density leaves each unit's sign open. This puts its long tail on the positive side. */
static void skew_positive(unnorm_model *models[N_STEPS], const unnorm_data *patches,
                          int64_t n_patches, int64_t n_components) {
    int64_t n_units = 0;
    float *outputs = outputs_for(models, patches, n_patches, &n_units);
    double *filters = allocate(n_units, n_components, sizeof *filters);
    check(unnorm_model_get(models[UNITS], "whitened_filters", filters, n_units * n_components));
    for (int64_t k = 0; k < n_units; k++) {
        double cubes = 0;
        for (int64_t i = 0; i < n_patches; i++)
            cubes += pow(outputs[i * n_units + k], 3);
        for (int64_t j = 0; j < n_components; j++)
            filters[k * n_components + j] *= copysign(1, cubes);
    }
    check(unnorm_model_set(models[UNITS], "whitened_filters", filters, n_units * n_components));
    free(filters);
    free(outputs);
}

static void learn(int argc, char **argv) {
    int64_t n_patches = 100000, n_components = 108;
    for (; argc >= 2 && argv[0][0] == '-'; argc -= 2, argv += 2) {
        if (strcmp(argv[0], "--patches") == 0)
            n_patches = whole_number(argv[0], argv[1], 2, INT32_MAX);
        else if (strcmp(argv[0], "--components") == 0)
            n_components = whole_number(argv[0], argv[1], 1, 1295);
        else
            die("there is no option %s\n%s", argv[0], usage);
    }
    if (argc < 2)
        die("give a name and at least one image\n%s", usage);
    char path[PATH_BYTES];
    for (int step = 0; step < N_STEPS; step++)
        check_writable(path_of(argv[0], step, path));

    const int n_images = argc - 1;
    double **images = allocate(n_images, 1, sizeof *images);
    int64_t *heights = allocate(n_images, 2, sizeof *heights), *widths = heights + n_images;
    for (int i = 0; i < n_images; i++)
        images[i] = read_image(argv[1 + i], SIDE, &heights[i], &widths[i]);
    const double *const *pixels = (const double *const *)images;
    const int64_t n_few = n_patches < MOST_PATCHES_FOR_SKEW ? n_patches : MOST_PATCHES_FOR_SKEW;
    unnorm_data *patches = NULL, *few = NULL;
    check(unnorm_data_from_images(pixels, heights, widths, n_images, SIDE, n_patches, 0, &patches));
    check(unnorm_data_from_images(pixels, heights, widths, n_images, SIDE, n_few, 0, &few));

    unnorm_model *models[N_STEPS] = {NULL};
    create(n_components, models);
    fit_steps(models, patches);
    skew_positive(models, few, n_few, n_components);
    for (int step = 0; step < N_STEPS; step++) {
        check(unnorm_model_save(models[step], path_of(argv[0], step, path)));
        printf("Saved %s\n", path);
        unnorm_model_free(models[step]);
    }
    unnorm_data_free(few);
    unnorm_data_free(patches);
    for (int i = 0; i < n_images; i++)
        free(images[i]);
    free(images);
    free(heights);
}

static void respond(const char *name, const char *photograph) {
    char path[PATH_BYTES];
    unnorm_model *models[N_STEPS] = {NULL};
    for (int step = 0; step < N_STEPS; step++)
        check(unnorm_model_load(path_of(name, step, path), &models[step]));
    int64_t height = 0, width = 0, n_units = 0;
    double *image = read_image(photograph, SIDE, &height, &width);
    const int64_t n_across = (width - SIDE) / STRIDE + 1;
    double *strip = allocate(n_across, PIXELS, sizeof *strip);
    unnorm_data *patches = NULL;
    check(unnorm_data_from_f64(strip, n_across, PIXELS, PIXELS, 1, &patches));

    check(unnorm_transform_width(models[UNITS], &n_units));
    printf("top,left");
    for (int64_t k = 0; k < n_units; k++)
        printf(",unit_%" PRId64, k);
    for (int64_t top = 0; top + SIDE <= height; top += STRIDE) {
        for (int64_t i = 0; i < n_across; i++)
            for (int64_t p = 0; p < PIXELS; p++)
                strip[i * PIXELS + p] = image[(top + p / SIDE) * width + i * STRIDE + p % SIDE];
        float *outputs = outputs_for(models, patches, n_across, &n_units);
        for (int64_t i = 0; i < n_across; i++) {
            printf("\n%" PRId64 ",%" PRId64, top, i * STRIDE);
            for (int64_t k = 0; k < n_units; k++)
                printf(",%.4g", fmaxf(0, outputs[i * n_units + k]));
        }
        free(outputs);
    }
    printf("\n");

    unnorm_data_free(patches);
    free(strip);
    free(image);
    for (int step = 0; step < N_STEPS; step++)
        unnorm_model_free(models[step]);
}

int main(int argc, char **argv) {
    if (argc >= 2 && strcmp(argv[1], "learn") == 0)
        learn(argc - 2, argv + 2);
    else if (argc == 4 && strcmp(argv[1], "respond") == 0)
        respond(argv[2], argv[3]);
    else if (argc == 2 && strcmp(argv[1], "--help") == 0)
        puts(usage);
    else
        die("say learn or respond\n%s", usage);
    return 0;
}
