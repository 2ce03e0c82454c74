/* Validating the caller's own statistics and base measure, and their derivatives. */
#include "models/exponential_family/family.h"
#include "numeric/dense.h"

/* The step of the differences that derivatives are compared with, in units, and the error allowed
 * beyond that of the differences themselves. */
static const double STEP = 0x1p-10, TOLERANCE = 1e-3;

/* The function at x + (i − 2) · step for i from 0 to 4, then the two derivatives that were given.
 */
enum {
    N_POINTS = 5,
    N_PANELS = N_POINTS + 2
};

typedef struct comparison {
    double gap[2], error_bound[2], size, value;
} comparison;

/* Derivatives are measured per unit, so that rows near a boundary do not drown the rest. The
 * differences at twice the step show how far those at the step can be trusted. */
static void compare_row(const double *y, int64_t stride, double unit, comparison *c) {
    const double centre = y[2 * stride];
    const double given[] = {y[N_POINTS * stride] * unit, y[(N_POINTS + 1) * stride] * unit * unit};
    double found[2][2];
    for (int reach = 1; reach <= 2; reach++) {
        const double up = y[(2 + reach) * stride], down = y[(2 - reach) * stride];
        found[reach - 1][0] = (up - down) / (2 * reach * STEP);
        found[reach - 1][1] = (up - centre + (down - centre)) / pow(reach * STEP, 2);
    }
    if (unit == 0 || !isfinite(found[0][1] + found[1][1] + given[0] + given[1]))
        return;
    for (int order = 0; order < 2; order++) {
        c->gap[order] += fabs(given[order] - found[0][order]);
        c->error_bound[order] += 4 * fabs(found[1][order] - found[0][order]);
        c->size += fabs(found[0][order]);
    }
    c->value += fabs(centre);
}

static unnorm_status check_column(const un_test_rows *trial, const un_own_function *f, int64_t j,
                                  double *rows, double *panels) {
    const int64_t d = trial->d, n = UN_N_TEST_ROWS, width = f->values.width, stride = n * width;
    un_copy(n * d, trial->rows, rows);
    double *given = panels + N_POINTS * stride;
    UN_TRY(un_callback_status(f->derivatives(f->values.user, rows, n, j, given, given + stride),
                              "derivatives"));
    for (int point = 0; point < N_POINTS; point++) {
        for (int64_t at = j; at < n * d; at += d)
            rows[at] =
                trial->rows[at] + (point - 2) * STEP * un_test_unit(trial, j, trial->rows[at]);
        UN_TRY(un_call_back(&f->values, rows, n, panels + point * stride));
    }
    for (int64_t k = 0; k < width; k++) {
        comparison c = {0};
        for (int64_t i = 0; i < n; i++)
            compare_row(panels + i * width + k, stride,
                        un_test_unit(trial, j, trial->rows[i * d + j]), &c);
        for (int order = 0; order < 2; order++)
            if (c.gap[order] > TOLERANCE * c.size + c.error_bound[order] + 1e-9 * c.value)
                return UN_FAIL(UNNORM_ERROR_ARGUMENT,
                               "the %s derivative in column %" PRId64 " of output %" PRId64
                               " of the %s disagrees with differences; correct the callback, or "
                               "leave it out",
                               order ? "second" : "first", j, k, f->values.name);
    }
    return UNNORM_OK;
}

static unnorm_status check_derivatives(const un_test_rows *trial, const un_own_function *f) {
    UN_ARENA(arena);
    double *rows = un_matrix(&arena, UN_N_TEST_ROWS, trial->d);
    double *panels = un_matrix(&arena, (int64_t)N_PANELS * UN_N_TEST_ROWS, f->values.width);
    UN_TRY(arena.status);
    for (int64_t j = 0; j < trial->d; j++)
        if (un_is_flat(trial->space->of_column[j]))
            UN_TRY(check_column(trial, f, j, rows, panels));
    return UNNORM_OK;
}

/* A built-in family has none of the caller's functions, and nor has a model just loaded. */
static bool has_own_functions(const unnorm_model *model) {
    return model->callbacks.statistics.values != NULL;
}

unnorm_status un_family_check_functions(const unnorm_model *model, un_training *training) {
    if (!has_own_functions(model))
        return UNNORM_OK;
    UN_ARENA(arena);
    un_test_rows trial;
    UN_TRY(un_draw_test_rows(model, training->view->dataset, UN_N_TEST_ROWS, &arena, &trial));
    for (int is_base = 0; is_base < 2; is_base++) {
        const un_own_function f = un_own_function_of(model, trial.space, is_base);
        if (f.values.call)
            UN_TRY(un_validate_callback(&trial, &f.values));
        if (f.derivatives)
            UN_TRY(check_derivatives(&trial, &f));
    }
    return UNNORM_OK;
}

unnorm_status un_family_warn_unless_smooth(const unnorm_model *model, un_training *training) {
    if (!has_own_functions(model))
        return UNNORM_OK;
    UN_ARENA(arena);
    un_test_rows trial;
    UN_TRY(un_draw_test_rows(model, training->view->dataset, UN_N_TEST_ROWS, &arena, &trial));
    for (int is_base = 0; is_base < 2; is_base++) {
        const un_own_function f = un_own_function_of(model, trial.space, is_base);
        if (f.values.call)
            UN_TRY(un_warn_unless_smooth(&trial, &f.values, UN_FAMILY_STEP, training->warnings));
    }
    return UNNORM_OK;
}
