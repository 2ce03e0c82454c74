#include "estimators/information.h"

#include <math.h>
#include <string.h>

#include "core/parameters.h"
#include "estimators/common_units.h"
#include "numeric/blas.h"
#include "numeric/dense.h"
#include "numeric/lapack.h"

/* Of an exact A with a unit diagonal. */
static const double LEAST_EIGENVALUE = 1e-11;

static double sample_size(const un_fit *fit) {
    return un_sample_size(fit->training.view->dataset, UN_FOR_INFERENCE);
}

unnorm_status un_information_open(const un_fit *fit, un_arena *arena, un_information *information) {
    const int64_t p = un_n_parameters(fit->model);
    *information = (un_information){.p = p,
                                    .loss = NAN,
                                    .gradient = un_vector(arena, p),
                                    .hessian = un_matrix(arena, p, p),
                                    .covariance = un_matrix(arena, p, p)};
    UN_TRY(arena->status);
    return un_groups_open(fit->training.view->dataset, arena, &information->groups);
}

void un_leave_out(const un_information *information, int64_t k, double bend) {
    const int64_t p = information->p;
    double *a = information->hessian, *b = information->covariance;
    information->gradient[k] = 0;
    for (int64_t l = 0; l < p; l++) {
        a[k * p + l] = a[l * p + k] = k == l ? bend : 0;
        b[k * p + l] = b[l * p + k] = 0;
    }
}

/* M ← PMP, where P removes a unit normal that lies in `width` entries from `first`. */
static void project(int64_t p, int64_t first, int64_t width, const double *normal, double *m,
                    double *work) {
    for (double *row = m + first; row < m + p * p; row += p)
        un_add_scaled(width, -un_dot(width, row, normal), normal, row);
    un_gemm_f64(UN_A_B, 1, p, width, normal, m + first * p, 0, work);
    for (int64_t k = 0; k < width; k++)
        un_add_scaled(p, -normal[k], work, m + (first + k) * p);
}

/* On |w| = 1, the Hessian is that of the Lagrangian J − (w·∇J)|w|²/2. */
unnorm_status un_keep_unit_rows(const unnorm_model *model, const double *steps,
                                const un_information *information) {
    const int64_t p = information->p;
    UN_ARENA(arena);
    double *normal = un_vector(&arena, p), *work = un_vector(&arena, p);
    UN_TRY(arena.status);
    for (int array = 0; model->kind->arrays[array].name; array++) {
        const int64_t offset = un_free_offset(model, array), width = model->arrays[array].shape[1];
        if (offset < 0 || model->kind->arrays[array].constraint != UN_UNIT_ROWS)
            continue;
        for (int64_t first = offset; first < offset + un_length(model, array); first += width) {
            const double *w = un_values(model, array) + (first - offset), *step = steps + first;
            double *gradient = information->gradient + first, multiplier = 0;
            for (int64_t k = 0; k < width; k++) {
                multiplier += w[k] * gradient[k] / step[k];
                normal[k] = w[k] * step[k];
            }
            for (int64_t k = 0; k < width; k++)
                information->hessian[(first + k) * (p + 1)] -= multiplier * step[k] * step[k];
            un_scale(width, 1 / un_norm(width, normal), normal);
            un_add_scaled(width, -un_dot(width, normal, gradient), normal, gradient);
            project(p, first, width, normal, information->hessian, work);
            project(p, first, width, normal, information->covariance, work);
        }
    }
    return UNNORM_OK;
}

unnorm_status un_hold_in_information(const unnorm_model *model, const un_information *information) {
    const int64_t p = information->p;
    UN_ARENA(arena);
    int64_t *places = un_take(&arena, p, sizeof *places);
    UN_TRY(arena.status);
    const int64_t n_moved = un_list_moved(model, places);
    for (int64_t k = 0, next = 0; k < p; k++) {
        if (next < n_moved && places[next] == k)
            next++;
        else
            un_leave_out(information, k, 1);
    }
    return UNNORM_OK;
}

unnorm_status un_make_sandwich(un_fit *fit, const un_information *information, bool *definite) {
    const int64_t p = information->p;
    double *a = information->hessian, *b = information->covariance;
    double verdict = un_cholesky(p, a) == p, trace = 0;
    UN_TRY(un_comm_broadcast(&fit->training.view->dataset->comm, &verdict, 1));
    *definite = verdict != 0;
    if (!*definite)
        return UNNORM_OK;
    un_cholesky_solve(p, a, p, b);
    for (int64_t k = 0; k < p; k++) {
        trace += b[k * p + k];
        for (int64_t l = 0; l < k; l++) {
            const double lower = b[k * p + l];
            b[k * p + l] = b[l * p + k];
            b[l * p + k] = lower;
        }
    }
    un_cholesky_solve(p, a, p, b);
    return un_keep_criterion(fit, information->loss, trace);
}

int un_find_result(const unnorm_model *model, const char *name) {
    const un_array_spec *specs = model->kind->arrays;
    for (int i = 0; specs[i].name; i++)
        if (specs[i].role == UN_RESULT && strcmp(specs[i].name, name) == 0)
            return i;
    return -1;
}

bool un_has_result(const unnorm_model *model, const char *name) {
    const int array = un_find_result(model, name);
    return array >= 0 && un_values(model, array);
}

void un_warn_of_unused_groups(const un_fit *fit) {
    if (un_has_groups(fit->training.view->dataset) && !un_has_result(fit->model, "standard_errors"))
        un_warn(fit->training.warnings, UNNORM_WARNING_MISMATCH,
                "grouping the rows changes no estimate, and this fit found no standard errors (a "
                "large model finds them only if asked); only a criterion can use the groups");
}

static unnorm_status keep_number(unnorm_model *model, const char *name, double value) {
    const int array = un_find_result(model, name);
    if (array < 0 || !isfinite(value))
        return UNNORM_OK;
    UN_TRY(un_make_array(model, array));
    *un_values(model, array) = value;
    return UNNORM_OK;
}

unnorm_status un_keep_sample_size(un_fit *fit, const un_groups *groups) {
    UN_TRY(keep_number(fit->model, "n_samples", sample_size(fit)));
    if (!groups) {
        un_check_sample_size(fit->training.view->dataset, "standard errors",
                             fit->training.warnings);
        return UNNORM_OK;
    }
    un_check_groups(groups, un_list_moved(fit->model, NULL), fit->training.warnings);
    return keep_number(fit->model, "n_groups", groups->count);
}

static unnorm_status measure_unpenalized(const un_fit *fit, double *loss) {
    const un_method *method = fit->estimator->method;
    const bool has_ridge =
        method->criterion->has_ridge && method->criterion->has_ridge(fit->estimator);
    return has_ridge || isnan(*loss)
               ? method->objective(fit->estimator, fit->model, fit->training.view, loss)
               : UNNORM_OK;
}

unnorm_status un_keep_criterion(un_fit *fit, double loss, double trace) {
    const un_criterion_ops *criterion = fit->estimator->method->criterion;
    if (!criterion)
        return UNNORM_OK;
    UN_TRY(measure_unpenalized(fit, &loss));
    double value = criterion->scale * (sample_size(fit) * loss + trace);
    const unnorm_status status = un_convert_criterion(fit, &value, NULL);
    if (un_is_refusal(status))
        return UNNORM_OK; /* The fit itself stands. */
    UN_TRY(status);
    return keep_number(fit->model, "criterion", value);
}

static unnorm_status scale_to_unit_diagonal(const un_information *information) {
    const int64_t p = information->p;
    UN_ARENA(arena);
    double *scale = un_vector(&arena, p);
    UN_TRY(arena.status);
    for (int64_t k = 0; k < p; k++) {
        const double bend = information->hessian[k * p + k];
        scale[k] = bend > 0 ? 1 / sqrt(bend) : 0;
        information->gradient[k] *= scale[k];
    }
    for (int64_t i = 0; i < p * p; i++) {
        information->hessian[i] *= scale[i / p] * scale[i % p];
        information->covariance[i] *= scale[i / p] * scale[i % p];
    }
    return UNNORM_OK;
}

/* Σ vᵀBv / λ over the eigenvectors of A. Those that are flat, such as a gauge, change no loss. */
unnorm_status un_find_optimism(un_fit *fit, const un_information *information, double least_bend) {
    const int64_t p = information->p;
    double *axes = information->hessian;
    un_optimism found = {.found = true, .loss = information->loss};
    UN_TRY(measure_unpenalized(fit, &found.loss));
    if (least_bend == 0) {
        UN_TRY(scale_to_unit_diagonal(information));
        least_bend = LEAST_EIGENVALUE;
    }
    if (!isfinite(found.loss + un_largest(p * p, axes) +
                  un_largest(p * p, information->covariance)))
        return UN_FAIL(UNNORM_ERROR_NUMERIC,
                       "the loss or its derivatives are not finite on these rows");
    UN_ARENA(arena);
    double *bends = un_vector(&arena, p), *products = un_matrix(&arena, p, p);
    UN_TRY(arena.status);
    if (p > 0) {
        UN_TRY(un_symmetric_eigen(p, axes, bends));
        un_gemm_f64(UN_A_B, p, p, p, axes, information->covariance, 0, products);
    }
    for (int64_t i = 0; i < p; i++) {
        if (bends[i] < -fmax(least_bend, 1e-4 * bends[p - 1]))
            return UN_FAIL(UNNORM_ERROR_NUMERIC,
                           "the loss curves downwards at these parameters, so they are not at a "
                           "minimum on these rows; carry the fit on, or try another start");
        if (bends[i] <= least_bend)
            continue;
        found.trace += un_dot(p, axes + i * p, products + i * p) / bends[i];
        found.excess += sample_size(fit) * pow(un_dot(p, axes + i * p, information->gradient), 2) /
                        bends[i] / 2;
    }
    if (information->groups)
        un_check_groups(information->groups, 0, fit->training.warnings);
    *fit->optimism = found;
    return UNNORM_OK;
}

unnorm_status un_check_criterion_size(const unnorm_model *model, int64_t most) {
    const int64_t p = un_n_parameters(model);
    if (p > most)
        return UN_FAIL(UNNORM_ERROR_UNSUPPORTED,
                       "the criterion needs the Hessian of all %" PRId64
                       " parameters, and for this model and method takes up to %" PRId64
                       "; compare the objectives on held-out rows instead",
                       p, most);
    return UNNORM_OK;
}

unnorm_status un_refuse_l1_criterion(void) {
    return UN_FAIL(UNNORM_ERROR_UNSUPPORTED,
                   "an l1 fit has no such criterion, because its loss has kinks; use the eBIC of "
                   "its path, or fit again without the penalty and hold the absent edges at 0");
}
