/* Single coefficients that a fit holds at given values, in the data's units. */
#include <math.h>
#include <stdlib.h>

#include <unnorm/inference.h>

#include "core/parameters.h"
#include "models/exponential_family/family.h"
#include "numeric/dense.h"

static const double MOST_PRECISION_LOST = 1e10;

/* Parameters that differ by a gauge give one model, so only the absence of a pair has a meaning. */
static unnorm_status check_whole_pairs(const unnorm_model *model, un_held held) {
    const int64_t q = model->sizes[FAMILY_N_COLUMN_FEATURES], size = q * q;
    const int64_t n_fields = model->sizes[UN_N_FEATURES] * q;
    const double *values = un_values(model, FAMILY_HELD_VALUES);
    for (int64_t i = 0; q > 1 && i < held.count; i++) {
        const int64_t k = un_held_index(held, i), place = i % size;
        if (k < n_fields || (k - n_fields) % size != place || held.count % size != 0 ||
            k - un_held_index(held, i - place) != place || values[i] != 0)
            return UN_FAIL(UNNORM_ERROR_ARGUMENT,
                           "the %s family can hold only all the couplings of a pair, at 0, because "
                           "others make up for any single coefficient",
                           un_family_title(model));
    }
    return UNNORM_OK;
}

unnorm_status un_family_check_held(unnorm_model *model) {
    const un_held held = un_held_of(model);
    if (held.count == 0)
        return UNNORM_OK;
    if (!un_values(model, FAMILY_HELD_VALUES))
        UN_TRY(un_make_array(model, FAMILY_HELD_VALUES));
    const int64_t p = model->sizes[FAMILY_N_STATISTICS];
    for (int64_t i = 0; i < held.count; i++) {
        const double k = held.indices[i];
        if (k < 0 || k != floor(k) || k >= (double)(p > 0 ? p : UN_MAX_SIZE))
            return UN_FAIL(UNNORM_ERROR_ARGUMENT,
                           "there is no coefficient %g to hold; the %" PRId64
                           " coefficients count from 0",
                           k, p);
        if (i > 0 && k <= held.indices[i - 1])
            return UN_FAIL(UNNORM_ERROR_ARGUMENT,
                           "coefficient %g is held twice, or out of order in 'held'", k);
    }
    return check_whole_pairs(model, held);
}

/* A shift makes each coefficient for x depend on those for z of higher degree. */
unnorm_status un_held_depend_on_free(const unnorm_model *model, bool *depend) {
    const un_held held = un_held_of(model);
    const int64_t p = model->sizes[FAMILY_N_STATISTICS];
    *depend = false;
    if (held.count == 0)
        return UNNORM_OK;
    UN_ARENA(arena);
    double *probe = un_vector(&arena, p);
    UN_TRY(arena.status);
    for (int64_t k = 0; k < p; k++)
        probe[k] = un_is_held(held, k) ? 0 : log((double)k + M_PI);
    UN_TRY(un_family_to_raw(model, 1, probe));
    for (int64_t i = 0; i < held.count; i++)
        *depend |= probe[un_held_index(held, i)] != 0;
    return UNNORM_OK;
}

/* A column that is left m deviations from 0 costs a factor m² of precision for each degree. */
static void warn_unless_near_origin(const unnorm_model *model, un_training *training) {
    const un_dataset *dataset = training->view->dataset;
    const double *shift = un_values(model, FAMILY_SHIFT), *scale = un_values(model, FAMILY_SCALE);
    const double power = 2 * (double)un_max(model->sizes[FAMILY_DEGREE] - 1, 1);
    for (int64_t j = 0; un_structure_of(model)->substitute && j < dataset->n_cols; j++) {
        const double distance = fabs(dataset->mean[j] - shift[j]) * scale[j];
        if (pow(distance, power) <= MOST_PRECISION_LOST)
            continue;
        un_warn(training->warnings, UNNORM_WARNING_MISMATCH,
                "with these coefficients held the fit cannot centre the columns, and column "
                "%" PRId64 " lies %.3g deviations from 0, so rounding may spoil it; subtract a "
                "round number from that column, and hold the coefficients about that origin",
                j, distance);
        return;
    }
}

unnorm_status un_impose_held(unnorm_model *model, un_training *training) {
    const un_held held = un_held_of(model);
    if (held.count == 0 || un_is_fixed(model, FAMILY_THETA))
        return UNNORM_OK;
    warn_unless_near_origin(model, training);
    UN_ARENA(arena);
    double *theta = un_vector(&arena, model->sizes[FAMILY_N_STATISTICS]);
    UN_TRY(arena.status);
    for (int64_t i = 0; i < held.count; i++)
        theta[un_held_index(held, i)] = un_values(model, FAMILY_HELD_VALUES)[i];
    UN_TRY(un_family_from_raw(model, theta));
    for (int64_t i = 0; i < held.count; i++)
        un_values(model, FAMILY_THETA)[un_held_index(held, i)] = theta[un_held_index(held, i)];
    return UNNORM_OK;
}

void un_unround_held(unnorm_model *model) {
    const un_held held = un_held_of(model);
    for (int64_t i = 0; i < held.count; i++) {
        const double value = un_values(model, FAMILY_HELD_VALUES)[i];
        double *coefficient = un_values(model, FAMILY_COEFFICIENTS) + un_held_index(held, i);
        if (fabs(*coefficient - value) <= 1e-13 * fabs(value))
            *coefficient = value;
    }
}

static int by_index(const void *first, const void *second) {
    const double a = *(const double *)first, b = *(const double *)second;
    return (a > b) - (a < b);
}

static unnorm_status hold(unnorm_model *model, const int64_t *indices, const double *values,
                          int64_t length) {
    un_model_forget_results(model);
    for (int array = FAMILY_HELD; array <= FAMILY_HELD_VALUES; array++) {
        un_drop_array(model, array);
        model->arrays[array].fixed = length > 0;
    }
    model->requested[FAMILY_N_HELD_COEFFICIENTS] = 0;
    model->sizes[FAMILY_N_HELD_COEFFICIENTS] = length;
    if (length == 0)
        return un_model_refresh(model);
    UN_ARENA(arena);
    double *pairs = un_matrix(&arena, length, 2);
    UN_TRY(arena.status);
    for (int64_t i = 0; i < length; i++) {
        pairs[2 * i] = (double)indices[i];
        pairs[2 * i + 1] = values ? values[i] : 0;
    }
    qsort(pairs, (size_t)length, 2 * sizeof *pairs, by_index);
    for (int array = FAMILY_HELD; array <= FAMILY_HELD_VALUES; array++) {
        UN_TRY(un_make_array(model, array));
        for (int64_t i = 0; i < length; i++)
            un_values(model, array)[i] = pairs[2 * i + array - FAMILY_HELD];
        UN_TRY(un_check_array(model, array));
    }
    return un_model_refresh(model);
}

unnorm_status unnorm_exponential_family_hold(unnorm_model *model, const int64_t *indices,
                                             const double *values, int64_t length) {
    UN_TRY(un_model_check_kind(model, &un_exponential_family));
    UN_TRY(un_check_range("length", length, 0, UN_MAX_SIZE));
    if (length > 0)
        UN_REQUIRE(indices);
    unnorm_model *clone = NULL;
    UN_TRY(unnorm_model_clone(model, &clone));
    return un_model_commit(model, clone, hold(clone, indices, values, length));
}
