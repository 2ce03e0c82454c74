#include <complex.h>

#include "support/grid.h"

enum {
    SIDE = 5,
    PIXELS = SIDE * SIDE,
    N = 70
};

static const double frequencies[] = {0.2, 0.35};

static void draw(un_random *random, int64_t n_rows, double *rows) {
    un_random_normals(random, rows, n_rows * PIXELS);
}

static unnorm_status equal_bands(unnorm_model **model) {
    UN_TRY(unnorm_complex_cells_create(SIDE, 2, 4, frequencies, 2, model));
    return unnorm_model_set_choice(*model, "gain", "equal");
}

static const grid_case cases[] = {
    {"complex cells", PIXELS, draw, equal_bands, unnorm_plug_in_create, .many_rows = 5000,
     .has_origin = true},
};

static const double *responses(unnorm_model *model, const double *patches) {
    fit(estimator_from(unnorm_plug_in_create), model, data_of(patches, N, PIXELS));
    return transformed(model, data_of(patches, N, PIXELS), N);
}

static double by_definition(const double *patch, double f, double theta, double x0, double y0) {
    double complex sum = 0;
    double squares = 0;
    for (int row = 0; row < SIDE; row++) {
        for (int column = 0; column < SIDE; column++) {
            const double u = column + 0.5 - x0, v = row + 0.5 - y0;
            const double envelope = exp(-(u * u + v * v) / (2 * pow(0.4 / f, 2)));
            const double phase = 2 * M_PI * f * (u * sin(theta) + v * cos(theta));
            sum += patch[row * SIDE + column] * envelope * cexp(I * phase);
            squares += envelope * envelope;
        }
    }
    return pow(f, 1.15) * cabs(sum) / sqrt(squares);
}

TEST(responses_are_those_of_gabor_pairs_for_any_number_of_orientations) {
    const double *patches = normals(1, N * PIXELS), places[] = {1.5, 2.5, 3.5};
    for (int n_orientations = 1; n_orientations <= 6; n_orientations++) {
        unnorm_model *model = NULL;
        ok(unnorm_complex_cells_create(SIDE, 3, n_orientations, frequencies, 2, &model));
        const double *found = responses(keep_model(model), patches);
        for (int i = 0; i < N; i++)
            for (int map = 0; map < 2 * n_orientations; map++)
                for (int place = 0; place < 9; place++)
                    assert_near(*found++,
                                by_definition(patches + i * PIXELS,
                                              frequencies[map / n_orientations],
                                              M_PI * (map % n_orientations) / n_orientations,
                                              places[place % 3], places[place / 3]),
                                1e-12);
    }
}

TEST(equal_gains_give_each_band_unit_energy_and_centring_removes_the_mean) {
    enum {
        PER_BAND = 16,
        CELLS = 2 * PER_BAND
    };
    const double *patches = normals(1, N * PIXELS);
    unnorm_model *model = NULL;
    ok(equal_bands(&model));
    ok(unnorm_model_set_choice(keep_model(model), "output", "energy"));
    const double *energies = responses(model, patches);
    double by_band[2] = {0}, by_patch[N] = {0};
    for (int i = 0; i < N * CELLS; i++) {
        by_band[i / PER_BAND % 2] += energies[i] / (N * PER_BAND);
        by_patch[i / CELLS] += energies[i] / CELLS;
    }
    assert_all_near(2, by_band, ((double[]){1, 1}), 1e-12);

    ok(unnorm_model_set_choice(model, "center", "cells"));
    const double *centred = responses(model, patches);
    for (int i = 0; i < N * CELLS; i++)
        assert_near(centred[i], energies[i] - by_patch[i / CELLS], 1e-12);
}

TEST(misuse_is_named) {
    unnorm_model *model = NULL;
    const unnorm_estimator *plug_in = estimator_from(unnorm_plug_in_create);
    const unnorm_data *blank = data_of(doubles(N * PIXELS), N, PIXELS);
    fails(unnorm_complex_cells_create(SIDE, 2, 4, (double[]){8}, 1, &model), UNNORM_ERROR_ARGUMENT,
          "cycles per pixel");
    fails(unnorm_complex_cells_create(SIDE, 2, 0, frequencies, 1, &model), UNNORM_ERROR_ARGUMENT,
          "n_orientations");
    ok(equal_bands(&model));
    fails(unnorm_model_set(keep_model(model), "places", (double[]){1, 6}, 2), UNNORM_ERROR_ARGUMENT,
          "outside");
    fails(unnorm_fit(plug_in, model, blank, NULL), UNNORM_ERROR_DATA, "energy at frequency 0.2");
    ok(unnorm_model_fix(model, "places", false));
    fails(unnorm_fit(plug_in, model, blank, NULL), UNNORM_ERROR_STATE, "cannot be learned");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(responses_are_those_of_gabor_pairs_for_any_number_of_orientations),
        cmocka_unit_test(equal_gains_give_each_band_unit_energy_and_centring_removes_the_mean),
        cmocka_unit_test(misuse_is_named),
    };
    return cmocka_run_group_tests(tests, NULL, NULL) + run_grid(cases, UN_COUNT(cases));
}
