/* A model's sample space: declaring it, making it, and fitting its states. */
#include "core/space.h"

#include <unnorm/describe.h>

#include "core/input.h"
#include "stats/ranges.h"

int64_t un_mapped_width(const unnorm_model *model) {
    return model->sizes[un_whitens(model) ? UN_N_COMPONENTS : UN_N_FEATURES];
}

/* States that a fit has left are their own resolution. */
static unnorm_status check_kept_states(const un_space *space, const un_interval *kept) {
    UN_FOR_EACH_DOMAIN (domain, space) {
        const int64_t j = domain->columns[0];
        if (domain->type->states &&
            (domain->states.lower != kept[j].lower || domain->states.upper != kept[j].upper))
            return UN_FAIL(UNNORM_ERROR_ARGUMENT,
                           "column %" PRId64 " is %s, and its 'states' cannot run from %g to %g", j,
                           domain->type->noun, kept[j].lower, kept[j].upper);
    }
    return UNNORM_OK;
}

unnorm_status un_declared_space(const unnorm_model *model, un_arena *arena, un_space **space) {
    const un_space_ops *ops = model->kind->space;
    const int64_t d = model->sizes[UN_N_FEATURES];
    if (!ops)
        return un_space_make(d, NULL, arena, space);
    un_declaration *columns = un_take(arena, d, sizeof *columns);
    UN_TRY(arena->status);
    for (int64_t j = 0; j < d; j++)
        columns[j] = ops->declared(model, j);
    UN_TRY(un_space_make(d, columns, arena, space));
    const double *states = un_values(model, ops->states);
    if (!states)
        return UNNORM_OK;
    UN_TRY(un_check_length("'states'", un_length(model, ops->states), 2 * d));
    un_interval *ranges = un_take(arena, d, sizeof *ranges);
    UN_TRY(arena->status);
    for (int64_t j = 0; j < d; j++)
        ranges[j] = un_interval_at(states, j);
    UN_TRY(un_space_resolve_states(*space, ranges));
    return check_kept_states(*space, ranges);
}

unnorm_status un_raw_space(const unnorm_model *model, un_arena *arena, un_space **space) {
    UN_TRY(un_declared_space(model, arena, space));
    return un_space_check_complete(*space);
}

/* A model with a space of its own does not whiten, so its map is a shift and a scale. */
unnorm_status un_mapped_space(const unnorm_model *model, un_arena *arena, un_space **space) {
    if (!model->kind->space)
        return un_space_make(un_mapped_width(model), NULL, arena, space);
    UN_TRY(un_raw_space(model, arena, space));
    const un_map map = un_input_map(model);
    un_space_map(*space, map.shift, map.scale);
    return UNNORM_OK;
}

/* If not, all columns are declared alike, and may be far too many to visit. */
static bool holds_a_value_per_column(const unnorm_model *model) {
    for (int i = 0; model->kind->arrays[i].name; i++)
        if (un_values(model, i) && un_length(model, i) >= model->sizes[UN_N_FEATURES])
            return true;
    return false;
}

un_column_counts un_count_columns(const unnorm_model *model) {
    const un_space_ops *ops = model->kind->space;
    const int64_t d = model->sizes[UN_N_FEATURES];
    if (!ops)
        return (un_column_counts){.continuous = d, .flat = d, .real = d};
    un_column_counts counts = {0};
    const int64_t run = holds_a_value_per_column(model) ? 1 : d;
    for (int64_t j = 0; j < d; j += run)
        un_add_columns(ops->declared(model, j).id, run, &counts);
    return counts;
}

/* A warm start keeps the states that the model has. */
unnorm_status un_fit_states(unnorm_model *model, un_dataset *dataset) {
    const int array = model->kind->space->states;
    const int64_t d = dataset->n_cols;
    UN_ARENA(arena);
    un_interval *ranges = un_take(&arena, d, sizeof *ranges);
    un_space *space = NULL;
    UN_TRY(un_raw_space(model, &arena, &space));
    UN_TRY(un_column_ranges(dataset, ranges));
    for (int64_t j = 0; un_values(model, array) && j < d; j++) {
        const un_interval held = un_interval_at(un_values(model, array), j);
        ranges[j] =
            (un_interval){fmin(ranges[j].lower, held.lower), fmax(ranges[j].upper, held.upper)};
    }
    for (int64_t i = 1; un_shares_states(model) && i < 2 * d; i++) {
        const un_interval own = ranges[i % d], before = ranges[(i - 1) % d];
        ranges[i % d] = (un_interval){fmin(own.lower, before.lower), fmax(own.upper, before.upper)};
    }
    UN_TRY(un_space_resolve_states(space, ranges));
    UN_TRY(un_set_size(model, model->kind->arrays[array].dims[0], d));
    UN_TRY(un_make_array(model, array));
    for (int64_t j = 0; j < d; j++) {
        const un_domain *domain = space->of_column[j];
        un_values(model, array)[2 * j] = domain->type->states ? domain->states.lower : 0;
        un_values(model, array)[2 * j + 1] = domain->type->states ? domain->states.upper : 0;
    }
    return un_model_refresh(model);
}

static unnorm_status declare(unnorm_model *model, int64_t column, un_declaration declaration) {
    un_model_forget_results(model);
    un_drop_array(model, model->kind->space->states);
    UN_TRY(model->kind->space->declare(model, column, declaration));
    return un_model_refresh(model);
}

unnorm_status unnorm_model_set_domain(unnorm_model *model, int64_t column, const char *domain,
                                      double lower, double upper) {
    UN_REQUIRE(model);
    if (!model->kind->space)
        return UN_FAIL(UNNORM_ERROR_UNSUPPORTED, "every column of the %s model is real",
                       model->kind->name);
    UN_TRY(un_check_range("column", column, 0, model->sizes[UN_N_FEATURES] - 1));
    un_domain_id id = 0;
    UN_TRY(un_find_domain(domain, &id));
    un_declaration declaration = un_declare(id);
    UN_TRY(un_give_ends(&declaration, lower, upper));
    unnorm_model *clone = NULL;
    UN_TRY(unnorm_model_clone(model, &clone));
    return un_model_commit(model, clone, declare(clone, column, declaration));
}

static un_declaration declared(const unnorm_model *model, int64_t column) {
    const un_space_ops *ops = model->kind->space;
    return ops ? ops->declared(model, column) : un_declare(UN_DOMAIN_REAL);
}

const char *unnorm_domain_name(int64_t index) {
    return index >= 0 && index < UN_N_DOMAINS ? un_named_domains[index].name : NULL;
}

const char *unnorm_model_domain(const unnorm_model *model, int64_t column) {
    if (!model || column < 0 || column >= model->sizes[UN_N_FEATURES])
        return NULL;
    return un_name_declaration(declared(model, column));
}

unnorm_status unnorm_model_interval(const unnorm_model *model, int64_t column, double *lower,
                                    double *upper) {
    UN_REQUIRE(model);
    UN_REQUIRE(lower);
    UN_REQUIRE(upper);
    UN_TRY(un_check_range("column", column, 0, model->sizes[UN_N_FEATURES] - 1));
    *lower = declared(model, column).ends.lower;
    *upper = declared(model, column).ends.upper;
    return UNNORM_OK;
}

unnorm_status unnorm_model_point(const unnorm_model *model, double *row, int64_t length) {
    UN_REQUIRE(model);
    UN_REQUIRE(row);
    UN_TRY(un_check_length("row", length, model->sizes[UN_N_FEATURES]));
    UN_ARENA(arena);
    un_space *space = NULL;
    UN_TRY(un_raw_space(model, &arena, &space));
    un_space_find_point(space, row);
    return UNNORM_OK;
}
