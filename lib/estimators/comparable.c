/* Whether two criteria measure the same loss. */
#include <math.h>
#include <string.h>

#include <unnorm/inference.h>

#include "core/input.h"
#include "core/space.h"
#include "estimators/common_units.h"
#include "estimators/information.h"
#include "numeric/dense.h"

/* Maps that were fitted to the same rows agree to rounding. */
static const double TOLERANCE = 1e-8;

static unnorm_status refuse(const char *difference, const char *cure) {
    return UN_FAIL(UNNORM_ERROR_ARGUMENT,
                   "the criteria of these models cannot be compared, because they differ in %s; %s",
                   difference, cure);
}

static bool are_alike(const un_domain *a, const un_domain *b, bool draws_noise) {
    const un_domain_type *s = a->type, *t = b->type;
    if (draws_noise && s->noise != t->noise)
        return false;
    if (s->states && t->states)
        return s->states->is_unbounded == t->states->is_unbounded;
    return s->states == t->states && s->is_real == t->is_real && a->width == b->width &&
           s->tangents == t->tangents && a->ends.lower == b->ends.lower &&
           a->ends.upper == b->ends.upper;
}

static bool whiten_alike(un_map a, un_map b, int64_t d) {
    if (!a.matrix || !b.matrix || a.n_outputs != b.n_outputs)
        return a.matrix == b.matrix;
    const double size = un_largest(a.n_outputs * d, a.matrix);
    for (int64_t i = 0; i < a.n_outputs * d; i++)
        if (fabs(a.matrix[i] - b.matrix[i]) > TOLERANCE * size)
            return false;
    return true;
}

static double scale_of(un_map map, int64_t column) {
    return map.scale ? map.scale[column] : 1;
}

static un_boundary_weight weight_of(const unnorm_model *model) {
    if (model->kind->quadratic && un_count_columns(model).discrete == 0)
        return model->kind->quadratic->weight(model);
    return UN_COMMON_WEIGHT;
}

/* The loss of a continuous column depends on its boundary weight, and on its units unless the
 * criterion sets those or the weight cancels them. */
static unnorm_status compare_metrics(const unnorm_model *a, const unnorm_model *b,
                                     const un_space *space) {
    const un_boundary_weight v = weight_of(a), w = weight_of(b);
    const bool is_common = v.power == UN_COMMON_WEIGHT.power && v.cap == UN_COMMON_WEIGHT.cap;
    for (int64_t j = 0; j < space->n_cols; j++) {
        const un_domain *domain = space->of_column[j];
        const bool has_end = un_has_end(domain->boundary);
        if (!domain->type->tangents)
            continue;
        if (has_end && (v.power != w.power || v.cap != w.cap))
            return refuse("their boundary weight",
                          "set each family's 'boundary' to 'square', with no cap, which is also a "
                          "custom energy's");
        if (a->kind->space && b->kind->space && (has_end ? is_common : un_is_whole_line(domain)))
            continue;
        if (fabs(scale_of(un_input_map(a), j) / scale_of(un_input_map(b), j) - 1) > TOLERANCE)
            return refuse("the scale to which they standardise the columns",
                          "give them the same, or compare their Hyvärinen scores on held-out rows");
    }
    return UNNORM_OK;
}

static unnorm_status compare_models(const unnorm_model *a, const unnorm_model *b,
                                    bool draws_noise) {
    const int64_t d = a->sizes[UN_N_FEATURES];
    if (d != b->sizes[UN_N_FEATURES])
        return refuse("their number of columns", "fit them to the same rows");
    UN_ARENA(arena);
    un_space *first = NULL, *second = NULL;
    UN_TRY(un_raw_space(a, &arena, &first));
    UN_TRY(un_raw_space(b, &arena, &second));
    for (int64_t j = 0; j < d; j++)
        if (!are_alike(first->of_column[j], second->of_column[j], draws_noise))
            return refuse("their sample space", "declare the same domain for each column");
    if (!whiten_alike(un_input_map(a), un_input_map(b), d))
        return refuse("their whitening", "give them the same rows and number of components");
    return draws_noise ? UNNORM_OK : compare_metrics(a, b, first);
}

unnorm_status unnorm_check_comparable(const unnorm_estimator *estimator, const unnorm_model *model,
                                      const unnorm_estimator *other_estimator,
                                      const unnorm_model *other_model) {
    UN_TRY(un_check_has_criterion(estimator));
    UN_TRY(un_check_has_criterion(other_estimator));
    UN_TRY(unnorm_estimator_check(estimator, model));
    UN_TRY(unnorm_estimator_check(other_estimator, other_model));
    UN_TRY(un_model_check_ready(model));
    UN_TRY(un_model_check_ready(other_model));
    const un_criterion_ops *criterion = estimator->method->criterion;
    if (strcmp(criterion->name, other_estimator->method->criterion->name) != 0)
        return refuse("their method", "fit them by the same one");
    const char *option =
        criterion->difference ? criterion->difference(estimator, other_estimator) : NULL;
    if (option)
        return refuse(option, "give them the same");
    return compare_models(model, other_model, criterion->draws_noise);
}
