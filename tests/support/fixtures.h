/* What is kept beside each model file in tests/fixtures, as lines of a name and its values.
 *
 * The outputs are of three rows whose cells, in order, are 1.5 + sin 1, 1.5 + sin 2, and so on. An
 * array a is kept as the one value Σ aᵢ cos i, counting from 1, over its finite entries, as
 * "array:" and its name. */
#ifndef TESTS_FIXTURES_H
#define TESTS_FIXTURES_H

#include "support/testing.h"

/* Everything that a model can be asked for. */
typedef void note_fn(void *context, const char *name, int64_t count, const double *values);
void note_numbers(const unnorm_model *model, note_fn *note, void *context);

enum {
    MAX_FIXTURES = 1024
};

/* The paths of the model files in the subfolders of tests/fixtures, or of the folder that the
 * environment variable FIXTURES names. The list ends with NULL. */
const char *const *fixture_paths(void);

#endif
