#include "models/callback_validation.h"

#include "core/input.h"
#include "numeric/dense.h"

/* Rounding may differ between batches, in single precision too. */
static const double AGREEMENT = 1e-5;

/* A second difference has not converged if it is this share of the usual first two derivatives, and
 * has grown by this factor over the last LOOK_BACK halvings of the step. A kink's grows by 8. */
static const double NOTICEABLE = 0.01, GROWTH = 3;

enum {
    LOOK_BACK = 3,
    SEARCHES_PER_PAIR = 16,
    MOST_SEARCH_ROUNDS = 16
};

unnorm_status un_draw_test_rows(const unnorm_model *model, un_dataset *dataset, int64_t n_rows,
                                un_arena *arena, un_test_rows *trial) {
    un_space *space = NULL;
    UN_TRY(un_raw_space(model, arena, &space));
    *trial = (un_test_rows){.d = dataset->n_cols,
                            .rows = un_matrix(arena, n_rows, dataset->n_cols),
                            .space = space,
                            .scale = un_input_map(model).scale};
    UN_TRY(arena->status);
    un_view raw = un_view_of(dataset, (un_map){0}, UNNORM_DOUBLE);
    un_random random = un_random_seeded(0);
    return un_draw_rows(&raw, &random, n_rows, trial->rows);
}

unnorm_status un_keep_on_space(const un_space *space, int64_t n_rows, un_arena *arena,
                               const double **rows) {
    if (!space->normalizes)
        return UNNORM_OK;
    double *copy = un_take_uncleared(arena, n_rows * space->n_cols, sizeof(double));
    UN_TRY(arena->status);
    un_copy(n_rows * space->n_cols, *rows, copy);
    un_space_normalize(space, un_row_cells(copy, n_rows, space->n_cols));
    *rows = copy;
    return UNNORM_OK;
}

unnorm_status un_call_back(const un_callback *f, const double *rows, int64_t n_rows,
                           double *outputs) {
    UN_ARENA(arena);
    UN_TRY(un_keep_on_space(f->space, n_rows, &arena, &rows));
    return un_callback_status(f->call(f->user, rows, n_rows, outputs), f->name);
}

/* The first output in which two sets of results differ, or −1. */
static int64_t find_difference(int64_t width, const double *first, const double *second) {
    for (int64_t k = 0; k < width; k++) {
        double gap = 0, size = 0;
        for (int64_t at = k; at < UN_N_TEST_ROWS * width; at += width) {
            if (isfinite(first[at]) && isfinite(second[at])) {
                gap += fabs(first[at] - second[at]);
                size += fabs(first[at]);
            }
        }
        if (gap > AGREEMENT * size + 1e-12)
            return k;
    }
    return -1;
}

static un_list name_output(const un_callback *f, int64_t k) {
    un_list name = {0};
    if (f->width > 1)
        un_list_add(&name, "output %" PRId64 " of the %s callback", k, f->name);
    else
        un_list_add(&name, "the %s callback", f->name);
    return name;
}

unnorm_status un_validate_callback(const un_test_rows *trial, const un_callback *f) {
    const int64_t d = trial->d, n = UN_N_TEST_ROWS, part = n / 4;
    UN_ARENA(arena);
    double *whole = un_matrix(&arena, n, f->width), *again = un_matrix(&arena, n, f->width);
    double *turned = un_matrix(&arena, n, d);
    UN_TRY(arena.status);
    UN_TRY(un_call_back(f, trial->rows, n, whole));
    UN_TRY(un_call_back(f, trial->rows, part, again));
    UN_TRY(un_call_back(f, trial->rows + part * d, n - part, again + part * f->width));
    int64_t k = find_difference(f->width, whole, again);
    if (k >= 0)
        return UN_FAIL(UNNORM_ERROR_ARGUMENT,
                       "%s changes with the batch that a row comes in; it must follow from that "
                       "row alone, so use no random numbers, and no mean or sum over the rows",
                       name_output(f, k).text);
    for (int64_t j = 0; j < d; j++) {
        const un_domain *domain = trial->space->of_column[j];
        if (!domain->type->period)
            continue;
        const double period = domain->type->period(domain);
        un_copy(n * d, trial->rows, turned);
        for (int64_t i = 0; i < n; i++)
            turned[i * d + j] += period;
        UN_TRY(un_call_back(f, turned, n, again));
        if ((k = find_difference(f->width, whole, again)) >= 0)
            return UN_FAIL(UNNORM_ERROR_ARGUMENT,
                           "column %" PRId64 " is an angle, but %s does not repeat after %g; make "
                           "it periodic, or give the column an interval as its domain",
                           j, name_output(f, k).text, period);
    }
    return UNNORM_OK;
}

/* Follows one output along one column of one row, into the place where it bends most. */
typedef struct search {
    int64_t column, output;
    double unit;
    double x[5], y[5]; /* Evenly spaced; the ends and the middle are known between halvings. */
    double change;     /* Over the first unit. */
    double earlier_bend;
} search;

/* The second derivative around point i, in units, from the points `reach` to each side. */
static double bend(const search *s, int i, int reach) {
    const int low = i - reach, high = i + reach;
    const double rise = (s->y[high] - s->y[i]) / (s->x[high] - s->x[i]);
    const double fall = (s->y[i] - s->y[low]) / (s->x[i] - s->x[low]);
    return fabs(2 * (rise - fall) / (s->x[high] - s->x[low])) * s->unit * s->unit;
}

static void halve(search *s) {
    int best = 2;
    for (int i = 1; i <= 3; i += 2)
        best = bend(s, i, 1) > bend(s, best, 1) ? i : best;
    const search whole = *s;
    for (int i = 0; i <= 4; i += 2) {
        s->x[i] = whole.x[best - 1 + i / 2];
        s->y[i] = whole.y[best - 1 + i / 2];
    }
}

typedef struct roughness_search {
    const un_test_rows *trial;
    const un_callback *f;
    double *rows, *outputs;
    search searches[UN_N_TEST_ROWS];
} roughness_search;

static unnorm_status evaluate_point(roughness_search *h, int point) {
    un_copy(UN_N_TEST_ROWS * h->trial->d, h->trial->rows, h->rows);
    for (int64_t i = 0; i < UN_N_TEST_ROWS; i++) {
        search *s = &h->searches[i];
        if (point % 2)
            s->x[point] = (s->x[point - 1] + s->x[point + 1]) / 2;
        h->rows[i * h->trial->d + s->column] = s->x[point];
    }
    UN_TRY(un_call_back(h->f, h->rows, UN_N_TEST_ROWS, h->outputs));
    for (int64_t i = 0; i < UN_N_TEST_ROWS; i++)
        h->searches[i].y[point] = h->outputs[i * h->f->width + h->searches[i].output];
    return UNNORM_OK;
}

/* It has a floor, for an output that was searched only where it is flat but for rounding. */
static double usual_change(const roughness_search *h, int64_t output) {
    double change = 0, value = 0, count = 0;
    for (const search *s = h->searches; s < h->searches + UN_N_TEST_ROWS; s++) {
        if (s->output == output && isfinite(s->change)) {
            change += s->change;
            value += fabs(s->y[2]);
            count++;
        }
    }
    return change / count + 1e-3 * fmin(fmax(value / count, 1), 1e3);
}

/* One search from each row, starting half a unit to each side. A search that meets a value that is
 * not finite, or that has no room, ends in NaN and finds nothing. */
static unnorm_status search_round(roughness_search *h, un_random *random, int n_halvings,
                                  un_roughness *roughness) {
    const int64_t d = h->trial->d;
    for (int64_t i = 0; i < UN_N_TEST_ROWS; i++) {
        const int64_t j = un_random_below(random, d);
        const double x = h->trial->rows[i * d + j], unit = un_test_unit(h->trial, j, x);
        h->searches[i] = (search){.column = j,
                                  .output = un_random_below(random, h->f->width),
                                  .unit = unit,
                                  .x = {[0] = x - unit / 2, [2] = x, [4] = x + unit / 2}};
    }
    for (int point = 0; point <= 4; point += 2)
        UN_TRY(evaluate_point(h, point));
    for (search *s = h->searches; s < h->searches + UN_N_TEST_ROWS; s++)
        s->change = fabs(s->y[4] - s->y[0]) + bend(s, 2, 2);
    for (int left = n_halvings; left > 0; left--) {
        UN_TRY(evaluate_point(h, 1));
        UN_TRY(evaluate_point(h, 3));
        for (search *s = h->searches; s < h->searches + UN_N_TEST_ROWS; s++) {
            if (left >= LOOK_BACK)
                s->earlier_bend = bend(s, 2, 2);
            halve(s);
        }
    }
    for (const search *s = h->searches; s < h->searches + UN_N_TEST_ROWS; s++) {
        const double last = bend(s, 2, 2);
        if (isfinite(last) && last > GROWTH * s->earlier_bend &&
            last > NOTICEABLE * usual_change(h, s->output))
            *roughness = (un_roughness){true, s->column, s->output, s->x[2]};
    }
    return UNNORM_OK;
}

unnorm_status un_find_roughness(const un_test_rows *trial, const un_callback *f, double step,
                                un_roughness *roughness) {
    UN_ARENA(arena);
    roughness_search h = {.trial = trial,
                          .f = f,
                          .rows = un_matrix(&arena, UN_N_TEST_ROWS, trial->d),
                          .outputs = un_matrix(&arena, UN_N_TEST_ROWS, f->width)};
    UN_TRY(arena.status);
    const int64_t n_rounds = un_min(
        un_divide_up(trial->d * f->width, UN_N_TEST_ROWS / SEARCHES_PER_PAIR), MOST_SEARCH_ROUNDS);
    un_random random = un_random_seeded(0);
    *roughness = (un_roughness){0};
    for (int64_t round = 0; round < n_rounds && !roughness->found; round++)
        UN_TRY(search_round(&h, &random, -ilogb(step) - 1, roughness));
    return UNNORM_OK;
}

unnorm_status un_warn_unless_smooth(const un_test_rows *trial, const un_callback *f, double step,
                                    un_warnings *warnings) {
    un_roughness roughness;
    UN_TRY(un_find_roughness(trial, f, step, &roughness));
    if (roughness.found)
        un_warn(warnings, UNNORM_WARNING_NOT_SMOOTH,
                "%s is not smooth where column %" PRId64 " is near %.4g, so score matching's "
                "estimate is wrong; round off any kink or jump, compute in double precision, and "
                "leave out large constants",
                name_output(f, roughness.output).text, roughness.column, roughness.x);
    return UNNORM_OK;
}
