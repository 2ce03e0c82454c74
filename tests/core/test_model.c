#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/system.h"
#include "core/format.h"
#include "support/testing.h"

static unnorm_model *blank(void) {
    unnorm_model *model = NULL;
    ok(unnorm_overcomplete_ica_create(3, 0, 0, &model));
    return keep_model(model);
}

static unnorm_model *fitted(void) {
    unnorm_model *model = blank();
    unnorm_estimator *estimator = estimator_from(unnorm_score_matching_create);
    ok(unnorm_estimator_set_max_iterations(estimator, 2));
    fit(estimator, model, data_of(normals(1, 300), 100, 3));
    return model;
}

static unsigned char *bytes_of(const unnorm_model *model, int64_t *length) {
    *length = unnorm_model_byte_count(model);
    unsigned char *bytes = zeroed(*length + 1, 1);
    ok(unnorm_model_to_bytes(model, bytes, *length));
    return bytes;
}

TEST(arrays_are_listed_and_sizes_follow_them) {
    unnorm_model *model = blank();
    assert_string_equal(unnorm_model_kind(model), "overcomplete_ica");
    assert_null(unnorm_model_array_name(model, 0));
    ok(unnorm_model_set(model, "filters", normals(1, 15), 15));
    assert_int_equal(size_of(model, "n_filters"), 5);
    assert_string_equal(unnorm_model_array_name(model, 0), "filters");
    assert_null(unnorm_model_array_name(model, 1));
    int64_t n_dims = 0, shape[5] = {0};
    fails(unnorm_model_shape(model, "filters", &n_dims, shape, 1), UNNORM_ERROR_ARGUMENT,
          "capacity");
    ok(unnorm_model_shape(model, "filters", &n_dims, shape, 4));
    assert_int_equal(n_dims, 2);
    assert_memory_equal(shape, ((int64_t[]){5, 3, 1, 1, 0}), sizeof shape);
    fails(unnorm_model_set(model, "filter_weights", doubles(4), 4), UNNORM_ERROR_ARGUMENT,
          "must be 5");
    fails(unnorm_log_unnormalized(model, data_of(doubles(3), 1, 3), doubles(1), 1),
          UNNORM_ERROR_STATE, "fit it");
}

TEST(a_model_names_an_array_that_it_lacks) {
    assert_string_equal(unnorm_model_missing_array(blank()), "mean");
    assert_null(unnorm_model_missing_array(fitted()));
    assert_null(unnorm_model_missing_array(NULL));
}

TEST(setting_an_array_rebuilds_what_derives_from_it) {
    unnorm_model *model = fitted();
    double *filters = array_of(model, "filters"), *basis = array_of(model, "basis");
    un_scale(18, -2, filters);
    un_scale(18, -2, basis);
    ok(unnorm_model_set(model, "filters", filters, 18));
    assert_all_near(18, array_of(model, "basis"), basis, 1e-13);
}

TEST(a_refused_change_leaves_the_model_as_it_was) {
    unnorm_model *model = fitted();
    double values[18] = {1, 1, 1, 1, -1, 1};
    fails(unnorm_model_set(model, "filter_weights", values, 6), UNNORM_ERROR_ARGUMENT, "entry 4");
    fails(unnorm_model_set(model, "filters", values, 18), UNNORM_ERROR_ARGUMENT, "row 2");
    fails(unnorm_model_set(model, "axes", values, 9), UNNORM_ERROR_ARGUMENT, "orthonormal");
    fails(unnorm_model_set(model, "mean", (double[]){0, NAN, 0}, 3), UNNORM_ERROR_ARGUMENT,
          "finite");
    fails(unnorm_model_set(model, "basis", values, 18), UNNORM_ERROR_ARGUMENT, "follows from");
    fails(unnorm_model_get(model, "weights", values, 6), UNNORM_ERROR_ARGUMENT, "'filter_weights'");
    fails(unnorm_model_get(model, "mean", values, 4), UNNORM_ERROR_ARGUMENT, "must be 3");
    fails(unnorm_model_set_choice(model, "potential", "cube"), UNNORM_ERROR_ARGUMENT, "'logcosh'");
    fails(unnorm_model_set_number(model, "potential", 1), UNNORM_ERROR_ARGUMENT, "choice");
    fails(unnorm_model_set_choice(model, "input", "identity"), UNNORM_ERROR_STATE, "before");
    fails(unnorm_model_fix(blank(), "filters", true), UNNORM_ERROR_STATE, "no values");
    fails(unnorm_model_set(NULL, "mean", values, 3), UNNORM_ERROR_ARGUMENT, "'model' is null");
    assert_true(same_model(model, fitted()));
}

TEST(a_cold_fit_forgets_the_last_and_a_start_survives_saving) {
    const unnorm_estimator *estimator = estimator_from(unnorm_score_matching_create);
    const unnorm_data *data = data_of(normals(2, 600), 200, 3);
    unnorm_model *used = fitted(), *fresh = blank(), *loaded = NULL;
    for (int i = 0; i < 2; i++) {
        ok(unnorm_model_set(i ? used : fresh, "filters", normals(3, 18), 18));
        ok(unnorm_model_fix(i ? used : fresh, "filters", true));
    }
    int64_t length = 0;
    const unsigned char *bytes = bytes_of(fresh, &length);
    ok(unnorm_model_from_bytes(bytes, length, &loaded));
    fit(estimator, used, data);
    fit(estimator, fresh, data);
    fit(estimator, keep_model(loaded), data);
    assert_true(same_model(loaded, fresh));
    assert_all_near(6, array_of(used, "filter_weights"), array_of(fresh, "filter_weights"), 1e-9);
}

TEST(the_checksum_is_crc_32) {
    assert_int_equal(un_checksum((const unsigned char *)"123456789", 9), 0xcbf43926);
}

TEST(any_damage_is_refused) {
    int64_t length = 0;
    unsigned char *bytes = bytes_of(fitted(), &length);
    unnorm_model *model = NULL;
    for (int64_t i = 0; i < length; i++) {
        fails(unnorm_model_from_bytes(bytes, i, &model), UNNORM_ERROR_FORMAT,
              i ? "cut short" : "empty");
        bytes[i] ^= 1 << i % 8;
        fails(unnorm_model_from_bytes(bytes, length, &model), UNNORM_ERROR_FORMAT, "model file");
        bytes[i] ^= 1 << i % 8;
    }
    fails(unnorm_model_from_bytes(bytes, length + 1, &model), UNNORM_ERROR_FORMAT, "damaged");
    assert_null(model);
}

TEST(nonsense_under_a_good_checksum_is_refused_or_usable) {
    int64_t length = 0, n_refused = 0;
    const unsigned char *good = bytes_of(fitted(), &length);
    unsigned char *bytes = zeroed(length, 1);
    const unnorm_data *row = data_of(doubles(3), 1, 3);
    un_random random = un_random_seeded(1);
    for (int trial = 0; trial < 5000; trial++) {
        memcpy(bytes, good, (size_t)length);
        bytes[un_random_below(&random, length)] = (unsigned char)un_random_bits(&random);
        const uint64_t checksum = un_checksum(bytes, length - 8);
        for (int i = 0; i < 8; i++)
            bytes[length - 8 + i] = (unsigned char)(checksum >> 8 * i);
        unnorm_model *model = NULL;
        const unnorm_status status = unnorm_model_from_bytes(bytes, length, &model);
        assert_true(status == UNNORM_OK || status == UNNORM_ERROR_FORMAT);
        n_refused += status != UNNORM_OK;
        if (model)
            ok(unnorm_log_unnormalized(model, row, &(double){0}, 1));
        unnorm_model_free(model);
    }
    assert_true(n_refused > 1000);
}

TEST(a_file_that_cannot_be_used_is_refused_with_the_cause) {
    const char *path = "cut-short.unnorm";
    unnorm_model *model = NULL;
    fails(unnorm_model_load("absent/modèle", &model), UNNORM_ERROR_IO, "absent/modèle");
    assert_int_equal(errno, ENOENT);
    fails(unnorm_model_save(blank(), "absent/modèle"), UNNORM_ERROR_IO, "absent/modèle");
    assert_int_equal(errno, ENOENT);
    fails(unnorm_model_load(".", &model), UNNORM_ERROR_IO, "directory");
    fails(unnorm_model_save(blank(), "."), UNNORM_ERROR_IO, "not an ordinary file");

    ok(unnorm_model_save(fitted(), path));
    ok(unnorm_model_load(path, &model));
    assert_true(same_model(keep_model(model), fitted()));
    const int64_t length = unnorm_model_byte_count(model);
    void *bytes = zeroed(length, 1);
    ok(unnorm_model_to_bytes(model, bytes, length));
    assert_true(un_system_write(path, bytes, 50));
    fails(unnorm_model_load(path, &model), UNNORM_ERROR_FORMAT, "cut short");
    assert_int_equal(remove(path), 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(arrays_are_listed_and_sizes_follow_them),
        cmocka_unit_test(a_model_names_an_array_that_it_lacks),
        cmocka_unit_test(setting_an_array_rebuilds_what_derives_from_it),
        cmocka_unit_test(a_refused_change_leaves_the_model_as_it_was),
        cmocka_unit_test(a_cold_fit_forgets_the_last_and_a_start_survives_saving),
        cmocka_unit_test(the_checksum_is_crc_32),
        cmocka_unit_test(any_damage_is_refused),
        cmocka_unit_test(nonsense_under_a_good_checksum_is_refused_or_usable),
        cmocka_unit_test(a_file_that_cannot_be_used_is_refused_with_the_cause),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
