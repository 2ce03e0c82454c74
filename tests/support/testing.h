/* Assertions, and short ways to make things. Whatever these functions return lasts until the
 * program ends, so tests free nothing. */
#ifndef TESTS_TESTING_H
#define TESTS_TESTING_H

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include <cmocka.h>

#include <unnorm/unnorm.h>

#include "base/random.h"
#include "numeric/dense.h"

#define TEST(name) static void name(void **state __attribute__((unused)))

#define HERE __FILE__, __LINE__

/* The call succeeds; or fails with this status, and with `words` in its message. */
#define ok(call) check_status(call, UNNORM_OK, "", HERE)
#define fails(call, status, words) check_status(call, status, words, HERE)

#define assert_near(found, expected, tolerance)                                                    \
    check_near(1, &(double){found}, &(double){expected}, tolerance, #found, HERE)
#define assert_all_near(n, found, expected, tolerance)                                             \
    check_near(n, found, expected, tolerance, #found, HERE)

void check_status(unnorm_status found, unnorm_status expected, const char *words, const char *file,
                  int line);
void check_near(int64_t n, const double *found, const double *expected, double tolerance,
                const char *what, const char *file, int line);

unnorm_model *keep_model(unnorm_model *model);
unnorm_estimator *keep_estimator(unnorm_estimator *estimator);
unnorm_data *keep_data(unnorm_data *data);

void *zeroed(int64_t count, size_t item_bytes);
double *doubles(int64_t count);
double *copied(int64_t count, const double *values);
double *normals(uint64_t seed, int64_t count);
float *narrowed(int64_t count, const double *values);

unnorm_data *data_of(const double *rows, int64_t n_rows, int64_t n_cols);
unnorm_data *float_data_of(const double *rows, int64_t n_rows, int64_t n_cols);
unnorm_data *stream_of(const double *rows, const double *weights, int64_t n_rows, int64_t n_cols,
                       int64_t block_rows);
unnorm_estimator *estimator_from(unnorm_status (*create)(unnorm_estimator **));

/* Score matching with a limit on its iterations, and its objective. */
unnorm_estimator *matching_for(int64_t max_iterations);
double matching_loss(const unnorm_model *model, const unnorm_data *data);

/* Fits, which must succeed. */
const unnorm_report *fit(const unnorm_estimator *estimator, unnorm_model *model,
                         const unnorm_data *data);
bool warned(const unnorm_report *report, unnorm_warning kind, const char *words);

int64_t size_of(const unnorm_model *model, const char *name);
int64_t length_of(const unnorm_model *model, const char *array);
double *array_of(const unnorm_model *model, const char *array);
double *transformed(const unnorm_model *model, const unnorm_data *data, int64_t n_rows);

/* Whether two models would save the same file. */
bool same_model(const unnorm_model *a, const unnorm_model *b);

/* Rows s·mixingᵀ of d independent unit-variance logistic sources; `mixing` is d × d. */
void mix_logistic_sources(un_random *random, int64_t n_rows, int64_t d, const double *mixing,
                          double *rows);

#endif
