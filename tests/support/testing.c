#include "support/testing.h"

#include <stdlib.h>

#include "models/potential.h"

void check_status(unnorm_status found, unnorm_status expected, const char *words, const char *file,
                  int line) {
    if (found == expected && strstr(unnorm_last_error(), words))
        return;
    print_error("expected status %d \"%s\", but got %d \"%s\"\n", (int)expected, words, (int)found,
                found == UNNORM_OK ? "" : unnorm_last_error());
    _fail(file, line);
}

void check_near(int64_t n, const double *found, const double *expected, double tolerance,
                const char *what, const char *file, int line) {
    for (int64_t i = 0; i < n; i++) {
        if (found[i] == expected[i] || fabs(found[i] - expected[i]) <= tolerance)
            continue;
        print_error("%s, entry %" PRId64 ": %.15g is not within %g of %.15g\n", what, i, found[i],
                    tolerance, expected[i]);
        _fail(file, line);
    }
}

/* Everything kept stays reachable from here, so that leak checkers report only the library. */
typedef struct kept {
    void *thing;
    struct kept *next;
} kept;

static kept *volatile everything;

static void *keep(void *thing) {
    kept *entry = malloc(sizeof *entry);
    if (!entry || !thing)
        abort();
    *entry = (kept){thing, everything};
    everything = entry;
    return thing;
}

unnorm_model *keep_model(unnorm_model *model) {
    return keep(model);
}

unnorm_estimator *keep_estimator(unnorm_estimator *estimator) {
    return keep(estimator);
}

unnorm_data *keep_data(unnorm_data *data) {
    return keep(data);
}

void *zeroed(int64_t count, size_t item_bytes) {
    return keep(un_allocate(count, item_bytes));
}

double *doubles(int64_t count) {
    return zeroed(count, sizeof(double));
}

double *copied(int64_t count, const double *values) {
    double *copy = doubles(count);
    un_copy(count, values, copy);
    return copy;
}

double *normals(uint64_t seed, int64_t count) {
    double *values = doubles(count);
    un_random random = un_random_seeded(seed);
    un_random_normals(&random, values, count);
    return values;
}

float *narrowed(int64_t count, const double *values) {
    float *narrow = zeroed(count, sizeof *narrow);
    for (int64_t i = 0; i < count; i++)
        narrow[i] = (float)values[i];
    return narrow;
}

unnorm_data *data_of(const double *rows, int64_t n_rows, int64_t n_cols) {
    unnorm_data *data = NULL;
    ok(unnorm_data_from_f64(rows, n_rows, n_cols, n_cols, 1, &data));
    return keep(data);
}

unnorm_data *float_data_of(const double *rows, int64_t n_rows, int64_t n_cols) {
    unnorm_data *data = NULL;
    ok(unnorm_data_from_f32(narrowed(n_rows * n_cols, rows), n_rows, n_cols, n_cols, 1, &data));
    return keep(data);
}

typedef struct stream {
    const double *rows, *weights;
    int64_t n_rows, n_cols, block_rows;
} stream;

static unnorm_status next_block(void *user, int64_t index, unnorm_block *block) {
    const stream *s = user;
    const int64_t first = index * s->block_rows;
    if (first >= s->n_rows)
        return UNNORM_OK;
    return unnorm_block_set_f64(block, s->rows + first * s->n_cols,
                                un_min(s->block_rows, s->n_rows - first), s->n_cols, 1,
                                s->weights ? s->weights + first : NULL);
}

unnorm_data *stream_of(const double *rows, const double *weights, int64_t n_rows, int64_t n_cols,
                       int64_t block_rows) {
    stream *s = zeroed(1, sizeof *s);
    *s = (stream){rows, weights, n_rows, n_cols, block_rows};
    unnorm_data *data = NULL;
    ok(unnorm_data_from_stream(n_cols, next_block, s, &data));
    return keep(data);
}

unnorm_estimator *estimator_from(unnorm_status (*create)(unnorm_estimator **)) {
    unnorm_estimator *estimator = NULL;
    ok(create(&estimator));
    return keep(estimator);
}

unnorm_estimator *matching_for(int64_t max_iterations) {
    unnorm_estimator *estimator = estimator_from(unnorm_score_matching_create);
    ok(unnorm_estimator_set_max_iterations(estimator, max_iterations));
    return estimator;
}

double matching_loss(const unnorm_model *model, const unnorm_data *data) {
    double objective = 0;
    ok(unnorm_objective(matching_for(0), model, data, &objective));
    return objective;
}

const unnorm_report *fit(const unnorm_estimator *estimator, unnorm_model *model,
                         const unnorm_data *data) {
    unnorm_report *report = NULL;
    ok(unnorm_fit(estimator, model, data, &report));
    return keep(report);
}

bool warned(const unnorm_report *report, unnorm_warning kind, const char *words) {
    for (int64_t i = 0; unnorm_report_warning_text(report, i); i++)
        if (unnorm_report_warning(report, i) == kind &&
            strstr(unnorm_report_warning_text(report, i), words))
            return true;
    return false;
}

int64_t size_of(const unnorm_model *model, const char *name) {
    int64_t size = 0;
    ok(unnorm_model_size(model, name, &size));
    return size;
}

int64_t length_of(const unnorm_model *model, const char *array) {
    int64_t n_dims = 0, shape[3] = {0};
    ok(unnorm_model_shape(model, array, &n_dims, shape, 3));
    return shape[0] * shape[1] * shape[2];
}

double *array_of(const unnorm_model *model, const char *array) {
    double *values = doubles(length_of(model, array));
    ok(unnorm_model_get(model, array, values, length_of(model, array)));
    return values;
}

double *transformed(const unnorm_model *model, const unnorm_data *data, int64_t n_rows) {
    int64_t width = 0;
    ok(unnorm_transform_width(model, &width));
    double *outputs = doubles(n_rows * width);
    ok(unnorm_transform(model, data, outputs, n_rows * width));
    return outputs;
}

bool same_model(const unnorm_model *a, const unnorm_model *b) {
    const int64_t length = unnorm_model_byte_count(a);
    char *bytes = malloc(2 * (size_t)length);
    const bool same = bytes && unnorm_model_to_bytes(a, bytes, length) == UNNORM_OK &&
                      unnorm_model_to_bytes(b, bytes + length, length) == UNNORM_OK &&
                      memcmp(bytes, bytes + length, (size_t)length) == 0;
    free(bytes);
    return same;
}

void mix_logistic_sources(un_random *random, int64_t n_rows, int64_t d, const double *mixing,
                          double *rows) {
    un_fill(n_rows * d, 0, rows);
    for (int64_t i = 0; i < n_rows; i++) {
        for (int64_t k = 0; k < d; k++) {
            const double u = un_random_uniform(random);
            const double source = log(u / (1 - u)) / (2 * UN_LOGISTIC_RATE);
            for (int64_t j = 0; j < d; j++)
                rows[i * d + j] += mixing[j * d + k] * source;
        }
    }
}

/* SKIP_TESTS='*planted*' leaves out the long simulations, which the slow builds need not repeat.
 * ONLY_TESTS picks tests in the same way. */
__attribute__((constructor)) static void filter_as_asked(void) {
    cmocka_set_test_filter(getenv("ONLY_TESTS"));
    cmocka_set_skip_filter(getenv("SKIP_TESTS"));
}
