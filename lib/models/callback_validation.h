/* Tests of a function that the caller wrote, for the mistakes that would otherwise give a wrong fit
 * with no sign of trouble. They call it on a few of the training rows, and on points near those. */
#ifndef UN_MODELS_CALLBACK_VALIDATION_H
#define UN_MODELS_CALLBACK_VALIDATION_H

#include "core/space.h"

/* Gives `width` outputs for each row; both are row-major and in the data's coordinates. */
typedef struct un_callback {
    const char *name;
    unnorm_status (*call)(void *user, const double *rows, int64_t n_rows, double *outputs);
    void *user;
    int64_t width;
    const un_space *space; /* In the data's coordinates. */
} un_callback;

enum {
    UN_N_TEST_ROWS = 64
};

typedef struct un_test_rows {
    int64_t d;
    double *rows; /* The tests read the first UN_N_TEST_ROWS. */
    const un_space *space;
    const double *scale; /* 1 / the spread of each column. */
} un_test_rows;

/* All processes call this together, and get the same rows. */
unnorm_status un_draw_test_rows(const unnorm_model *model, un_dataset *dataset, int64_t n_rows,
                                un_arena *arena, un_test_rows *trial);

/* The distance from x over which a function of column j is expected to change; 0 if the column is
 * not continuous. */
static inline double un_test_unit(const un_test_rows *trial, int64_t j, double x) {
    if (!trial->space->of_column[j]->type->tangents)
        return 0;
    return fmin(1 / trial->scale[j], un_distance_to_end(un_boundary_of(trial->space, j), x));
}

/* A step in one column leaves a curved space, and the caller's functions are promised rows within
 * it. This points `rows` to such rows: themselves, or a copy in `arena`. */
unnorm_status un_keep_on_space(const un_space *space, int64_t n_rows, un_arena *arena,
                               const double **rows);

unnorm_status un_call_back(const un_callback *f, const double *rows, int64_t n_rows,
                           double *outputs);

/* Fails unless each row's outputs follow from that row alone, and repeat with an angle's period. */
unnorm_status un_validate_callback(const un_test_rows *trial, const un_callback *f);

typedef struct un_roughness {
    bool found;
    int64_t column, output;
    double x;
} un_roughness;

/* Looks for a place where second differences have not converged at a step of `step` units, as at a
 * kink or a jump, or everywhere in single precision. */
unnorm_status un_find_roughness(const un_test_rows *trial, const un_callback *f, double step,
                                un_roughness *roughness);

/* Warns of such a place. */
unnorm_status un_warn_unless_smooth(const un_test_rows *trial, const un_callback *f, double step,
                                    un_warnings *warnings);

#endif
