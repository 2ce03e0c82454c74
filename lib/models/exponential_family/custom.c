/* The family of the caller's own statistics, which are functions of x, so that θ is the same for x
 * and z. Any statistic may depend on any column, and all columns add to a single block. */
#include <math.h>
#include <stddef.h>
#include <stdio.h>
#include <string.h>

#include "models/exponential_family/family.h"
#include "numeric/dense.h"

/* Differences, in units of z: the longest step as a share of the distance to an end of the
 * domain, and how far a row is moved in if it lies closer to an end than that. */
static const double SHARE_OF_DISTANCE = 1e-3, LEAST_DISTANCE = 1e-8;

un_own_function un_own_function_of(const unnorm_model *model, const un_space *space, bool is_base) {
    const unnorm_statistics own = model->callbacks.statistics;
    const int64_t p = model->sizes[FAMILY_N_STATISTICS];
    if (is_base)
        return (un_own_function){
            {"base measure", own.base, own.user, 1, space}, own.base_derivatives, p};
    return (un_own_function){{"statistics", own.values, own.user, p, space}, own.derivatives, 0};
}

/* The private scratch: the panels of t and b, then what the callbacks read and write, which is
 * row-major with room for a centre and two neighbours for each lane. */
typedef struct buffers {
    double *panels, *rows, *neighbours, *outputs;
    double *steps; /* For each row, and then two more variables of work. */
} buffers;

static buffers buffers_of(const un_family *s, const un_tile *tile) {
    buffers b = {.panels = tile->scratch};
    b.rows = b.panels + (s->side + 1) * tile->lanes;
    b.neighbours = b.rows + s->d * tile->lanes;
    b.outputs = b.neighbours + 3 * s->d * tile->lanes;
    b.steps = b.outputs + 3 * s->side * tile->lanes;
    return b;
}

/* Idle lanes repeat the first, since the callbacks see only the tile's rows. */
static void to_panels(const un_tile *tile, const un_own_function *f, const double *outputs,
                      double factor, double *panels) {
    for (int64_t k = 0; k < f->values.width; k++)
        for (int64_t i = 0; i < tile->lanes; i++)
            panels[(f->first_term + k) * tile->lanes + i] =
                factor * outputs[(i < tile->n_rows ? i : 0) * f->values.width + k];
}

static unnorm_status prepare(const un_family *s, const un_tile *tile, bool with_values) {
    const double *shift = un_values(s->model, FAMILY_SHIFT), *z = tile->x;
    const double *scale = un_values(s->model, FAMILY_SCALE);
    const buffers b = buffers_of(s, tile);
    for (int64_t i = 0; i < tile->n_rows; i++)
        for (int64_t j = 0; j < s->d; j++)
            b.rows[i * s->d + j] = z[j * tile->lanes + i] / scale[j] + shift[j];
    un_space_retract(s->raw_space, un_row_cells(b.rows, tile->n_rows, s->d));
    for (int is_base = 0; with_values && is_base <= s->has_base; is_base++) {
        const un_own_function f = un_own_function_of(s->model, s->raw_space, is_base);
        UN_TRY(un_call_back(&f.values, b.rows, tile->n_rows, b.outputs));
        to_panels(tile, &f, b.outputs, 1, b.panels);
    }
    return UNNORM_OK;
}

/* Writes three copies of the rows: with column j a step down, a step up, and between them. */
static void place_neighbours(const un_family *s, int64_t n_rows, int64_t j, const buffers *b) {
    const un_interval ends = un_boundary_of(s->raw_space, j);
    const double unit = 1 / un_values(s->model, FAMILY_SCALE)[j];
    const int64_t length = n_rows * s->d;
    for (int copy = 0; copy < 3; copy++)
        un_copy(length, b->rows, b->neighbours + copy * length);
    for (int64_t at = j; at < length; at += s->d) {
        const double margin = fmax(LEAST_DISTANCE * unit, 1e-12 * fabs(b->rows[at]));
        const double x = fmin(fmax(b->rows[at], ends.lower + margin), ends.upper - margin);
        const double distance = fmin(x - ends.lower, ends.upper - x);
        const double up = x + fmin(UN_FAMILY_STEP * unit, SHARE_OF_DISTANCE * distance);
        b->neighbours[at] = x - (up - x);
        b->neighbours[length + at] = up;
        b->neighbours[2 * length + at] = x;
        b->steps[at / s->d] = (up - b->neighbours[at]) / 2;
    }
}

/* The same along direction j of a curved domain. A row on its boundary, which has no weight, stays.
 */
static void move_neighbours(const un_family *s, int64_t n_rows, int64_t j, const buffers *b) {
    const un_domain *domain = s->raw_space->of_column[j];
    const un_cells rows = un_row_cells(b->rows, n_rows, s->d);
    const int64_t length = n_rows * s->d;
    domain->type->tangents->weigh(domain, s->weight, rows, un_place_in_domain(domain, j),
                                  b->steps + n_rows, b->steps + 2 * n_rows, b->steps);
    un_fill(2 * length, 0, b->neighbours);
    for (int64_t i = 0; i < n_rows; i++) {
        const double step = fmin(UN_FAMILY_STEP, SHARE_OF_DISTANCE * b->steps[i]);
        b->neighbours[i * s->d + j] = -step;
        b->neighbours[length + i * s->d + j] = step;
        b->steps[i] = step > 0 ? step : 1;
    }
    for (int copy = 0; copy < 2; copy++)
        un_space_move(s->raw_space, rows,
                      un_row_cells(b->neighbours + copy * length, n_rows, s->d));
    un_copy(length, b->rows, b->neighbours + 2 * length);
}

/* Leaves the first derivatives in x, and then the second, in the outputs. */
static unnorm_status take_differences(const un_family *s, const un_own_function *f, int64_t n_rows,
                                      int64_t j, const buffers *b) {
    if (s->along_axes || un_is_flat(s->raw_space->of_column[j]))
        place_neighbours(s, n_rows, j, b);
    else
        move_neighbours(s, n_rows, j, b);
    UN_TRY(un_call_back(&f->values, b->neighbours, 3 * n_rows, b->outputs));
    double *down = b->outputs, *up = down + n_rows * f->values.width;
    const double *centre = up + n_rows * f->values.width;
    for (int64_t i = 0; i < n_rows; i++) {
        const double step = b->steps[i];
        for (int64_t at = i * f->values.width; at < (i + 1) * f->values.width; at++) {
            const double rise = up[at] - centre[at], fall = centre[at] - down[at];
            down[at] = (rise + fall) / (2 * step);
            up[at] = (rise - fall) / (step * step);
        }
    }
    return UNNORM_OK;
}

static unnorm_status check_finite(const un_tile *tile, const un_own_function *f, int64_t j,
                                  const double *derivatives) {
    for (int64_t at = 0; at < 2 * tile->n_rows * f->values.width; at++)
        if (!isfinite(derivatives[at]))
            return UN_FAIL(UNNORM_ERROR_DATA,
                           "at row %" PRId64 ", output %" PRId64
                           " of the %s has no finite derivative in column %" PRId64
                           "; check the function, and that the model's domain is its own",
                           tile->first_row + at / f->values.width % tile->n_rows,
                           at % f->values.width, f->values.name, j);
    return UNNORM_OK;
}

static unnorm_status differentiate(const un_family *s, const un_tile *tile, int64_t j, void *first,
                                   void *second) {
    const buffers b = buffers_of(s, tile);
    const double unit = 1 / un_values(s->model, FAMILY_SCALE)[j];
    const un_domain *domain = s->raw_space->of_column[j];
    if (!domain->type->tangents) {
        un_fill((s->side + s->has_base) * tile->lanes, 0, first);
        un_fill((s->side + s->has_base) * tile->lanes, 0, second);
        return UNNORM_OK;
    }
    for (int is_base = 0; is_base <= s->has_base; is_base++) {
        const un_own_function f = un_own_function_of(s->model, s->raw_space, is_base);
        double *bends = b.outputs + tile->n_rows * f.values.width;
        if (f.derivatives && un_is_flat(domain))
            UN_TRY(un_callback_status(
                f.derivatives(f.values.user, b.rows, tile->n_rows, j, b.outputs, bends),
                "derivatives"));
        else
            UN_TRY(take_differences(s, &f, tile->n_rows, j, &b));
        if (s->is_fitting)
            UN_TRY(check_finite(tile, &f, j, b.outputs));
        to_panels(tile, &f, b.outputs, unit, first);
        to_panels(tile, &f, bends, unit * unit, second);
    }
    return UNNORM_OK;
}

static unnorm_status resolve_sizes(unnorm_model *model) {
    (void)model;
    return UNNORM_OK;
}

static unnorm_status bind_terms(const unnorm_model *model, un_arena *arena, un_family *s) {
    const unnorm_statistics own = model->callbacks.statistics;
    if (!own.values)
        return UN_FAIL(UNNORM_ERROR_STATE,
                       "a model file does not hold the statistics of a custom family; attach them");
    const int64_t p = s->n_statistics;
    int32_t *parameters = un_take(arena, p, sizeof *parameters);
    UN_TRY(arena->status);
    for (int32_t k = 0; k < p; k++)
        parameters[k] = k;
    s->n_blocks = 1;
    s->side = p;
    s->parameters = parameters;
    s->has_base = own.base != NULL;
    s->terms = (un_terms){prepare, differentiate};
    s->n_private = 4 * (p + s->d) + 4;
    s->calling_thread = !own.thread_safe;
    return UNNORM_OK;
}

static un_name name_of(const unnorm_model *model, int64_t statistic) {
    (void)model;
    un_name name;
    snprintf(name.text, sizeof name.text, "t%" PRId64, statistic);
    return name;
}

static const un_structure structure = {
    .resolve_sizes = resolve_sizes, .bind_terms = bind_terms, .name = name_of};

/* The caller's statistics may be of the sort that needs the square. */
const un_family_spec un_custom_family = {&structure, UN_DOMAIN_REAL, ~0U, .has_degree = true,
                                         .squares_distance = true};

static unnorm_status check_statistics(const unnorm_statistics *statistics) {
    UN_REQUIRE(statistics);
    const int64_t first_size = offsetof(unnorm_statistics, thread_safe) + sizeof(int64_t);
    if (statistics->size < first_size)
        return UN_FAIL(UNNORM_ERROR_ARGUMENT,
                       "set the size of the statistics to sizeof(unnorm_statistics)");
    if (statistics->size > (int64_t)sizeof *statistics)
        return UN_FAIL(UNNORM_ERROR_ARGUMENT,
                       "the size of the statistics is %" PRId64 " and not %zu; it is wrong, or the "
                       "program needs a newer libunnorm",
                       statistics->size, sizeof *statistics);
    UN_REQUIRE(statistics->values);
    if (statistics->base_derivatives && !statistics->base)
        return UN_FAIL(UNNORM_ERROR_ARGUMENT, "the base measure has derivatives but no values");
    return UNNORM_OK;
}

unnorm_status unnorm_exponential_family_set_statistics(unnorm_model *model,
                                                       const unnorm_statistics *statistics) {
    UN_TRY(un_model_check_kind(model, &un_exponential_family));
    UN_TRY(check_statistics(statistics));
    if (un_family_of(model) != UN_CUSTOM_STATISTICS || model->sizes[FAMILY_N_STATISTICS] == 0)
        return UN_FAIL(UNNORM_ERROR_UNSUPPORTED, "a built-in family has its own statistics");
    model->callbacks.statistics = (unnorm_statistics){0};
    memcpy(&model->callbacks.statistics, statistics, (size_t)statistics->size);
    return UNNORM_OK;
}

unnorm_status unnorm_exponential_family_create_custom(int64_t n_features, int64_t n_statistics,
                                                      const unnorm_statistics *statistics,
                                                      unnorm_model **model) {
    UN_TRY(check_statistics(statistics));
    UN_TRY(un_check_range("n_statistics", n_statistics, 1, UN_MAX_SIZE));
    const int64_t requested[UN_MAX_SIZES] = {
        [UN_N_FEATURES] = n_features, [FAMILY_N_STATISTICS] = n_statistics};
    UN_TRY(un_model_create(&un_exponential_family, requested, model));
    return unnorm_exponential_family_set_statistics(*model, statistics);
}
