/* Rescaling a start that is in the wrong units.
 *
 * On a finite sample the loss has a bottomless pit wherever the density can close in on one row. A
 * start far too narrow lies among those pits, and from one far too wide the first steps overshoot
 * into them. Differences with a long step pass over the pits, so they judge the rescaling. */
#include "models/custom/custom.h"
#include "numeric/dense.h"

/* In units of a column: the step that a start must be smooth at, and the long step. */
static const double NARROWEST = 0x1p-7, LONG_STEP = 0.25;

/* The loss is 0 for a flat density, and about −1/2 at a good fit. */
static const double FLAT = 1e-3, LEAST_GAIN = 0.05;

enum {
    N_ROWS = 512,
    MOST_DOUBLINGS = 30,
    MOST_MOVES = 4,
    MOST_PARAMETERS = 64, /* A move takes a hundred calls for each, and few of many can help. */
    MOST_RELOCATIONS = 24
};

typedef struct coarse_problem {
    un_test_rows trial;
    un_callback f;
    double *rows, *parameters;
    const double *bounds;
    const bool *held;
} coarse_problem;

/* The loss of each trial row in one of its columns, with h the square of that row's unit. */
static unnorm_status coarse_loss(const coarse_problem *y, double *loss) {
    const un_test_rows *trial = &y->trial;
    const int64_t d = trial->d;
    double f[3][N_ROWS];
    un_copy(N_ROWS * d, trial->rows, y->rows);
    for (int point = 0; point < 3; point++) {
        for (int64_t i = 0; i < N_ROWS; i++) {
            const double x = trial->rows[i * d + i % d];
            y->rows[i * d + i % d] = x + (point - 1) * LONG_STEP * un_test_unit(trial, i % d, x);
        }
        UN_TRY(un_call_back(&y->f, y->rows, N_ROWS, f[point]));
    }
    *loss = 0;
    for (int64_t i = 0; i < N_ROWS; i++) {
        const un_interval ends = un_boundary_of(trial->space, i % d);
        const double x = trial->rows[i * d + i % d];
        const double slope =
            un_distance_to_end(ends, x) * trial->scale[i % d] < 1 ? 2 * un_inwards(ends, x) : 0;
        const double first = (f[2][i] - f[0][i]) / (2 * LONG_STEP);
        const double second = (f[2][i] - f[1][i] + (f[0][i] - f[1][i])) / (LONG_STEP * LONG_STEP);
        *loss += (slope * first + second + first * first / 2) / N_ROWS;
    }
    return UNNORM_OK;
}

/* A parameter's distance from its bound, or from 0, times 2^power. */
typedef struct move {
    int64_t parameter;
    double power, value, loss;
} move;

static unnorm_status try_power(const coarse_problem *y, double power, move *best) {
    const un_interval bounds = un_interval_at(y->bounds, best->parameter);
    const double origin = isfinite(bounds.lower)   ? bounds.lower
                          : isfinite(bounds.upper) ? bounds.upper
                                                   : 0;
    double *parameter = y->parameters + best->parameter, loss = 0;
    const double held = *parameter, value = origin + (held - origin) * exp2(power);
    if (value == held || !(un_distance_to_end(bounds, value) > 0))
        return UNNORM_OK;
    *parameter = value;
    UN_TRY(coarse_loss(y, &loss));
    *parameter = held;
    if (isfinite(loss) && loss < best->loss)
        *best = (move){best->parameter, power, value, loss};
    return UNNORM_OK;
}

/* Scans the powers of 4, and then refines the best twice. */
static unnorm_status find_move(const coarse_problem *y, move *best) {
    for (int power = -MOST_DOUBLINGS; power <= MOST_DOUBLINGS; power += 2)
        UN_TRY(try_power(y, power, best));
    for (int parts = 1; parts <= 2; parts++) {
        const double centre = best->power;
        UN_TRY(try_power(y, centre - 1.0 / parts, best));
        UN_TRY(try_power(y, centre + 1.0 / parts, best));
    }
    return UNNORM_OK;
}

static unnorm_status descend(const coarse_problem *y, int64_t n_parameters, double *loss) {
    for (int n_moves = 0; n_moves < MOST_MOVES; n_moves++) {
        move best = {.loss = *loss};
        for (int64_t k = 0; k < n_parameters; k++) {
            move own = {.parameter = k, .loss = *loss};
            if (!y->held[k])
                UN_TRY(find_move(y, &own));
            best = own.loss < best.loss ? own : best;
        }
        if (!(best.loss < *loss - LEAST_GAIN))
            break;
        y->parameters[best.parameter] = best.value;
        *loss = best.loss;
    }
    return UNNORM_OK;
}

/* No rescaling brings a location from far away into the data. So each parameter in turn is put at
 * each column's mean before the descent, until that leads to a density that sees the rows. */
static unnorm_status relocate(const coarse_problem *y, int64_t n_parameters, const double *means) {
    UN_ARENA(arena);
    double *start = un_vector(&arena, n_parameters);
    UN_TRY(arena.status);
    un_copy(n_parameters, y->parameters, start);
    for (int64_t i = 0; i < un_min(n_parameters * y->trial.d, MOST_RELOCATIONS); i++) {
        const un_interval bounds = un_interval_at(y->bounds, i % n_parameters);
        if (y->held[i % n_parameters] || !(un_distance_to_end(bounds, means[i / n_parameters]) > 0))
            continue;
        double loss = 0;
        y->parameters[i % n_parameters] = means[i / n_parameters];
        UN_TRY(coarse_loss(y, &loss));
        UN_TRY(descend(y, n_parameters, &loss));
        if (loss < -LEAST_GAIN && isfinite(loss))
            break;
        un_copy(n_parameters, start, y->parameters);
    }
    return UNNORM_OK;
}

unnorm_status un_custom_rescale_start(unnorm_model *model, un_dataset *dataset) {
    const un_column_counts counts = un_count_columns(model);
    if (counts.flat + counts.given < dataset->n_cols ||
        model->sizes[CUSTOM_N_PARAMETERS] > MOST_PARAMETERS)
        return UNNORM_OK;
    UN_ARENA(arena);
    un_custom custom;
    UN_TRY(un_custom_open(model, &arena, &custom));
    coarse_problem y = {.f = un_custom_callback(&custom),
                        .rows = un_matrix(&arena, N_ROWS, dataset->n_cols),
                        .parameters = un_values(model, CUSTOM_PARAMETERS),
                        .bounds = un_values(model, CUSTOM_BOUNDS)};
    UN_TRY(arena.status);
    y.held = custom.held;
    UN_TRY(un_draw_test_rows(model, dataset, N_ROWS, &arena, &y.trial));
    un_roughness roughness;
    double loss = 0;
    UN_TRY(un_find_roughness(&y.trial, &y.f, NARROWEST, &roughness));
    UN_TRY(coarse_loss(&y, &loss));
    const bool rescale = roughness.found || fabs(loss) < FLAT;
    if (!rescale && !(loss > 0 && custom.p <= MOST_RELOCATIONS))
        return UNNORM_OK;
    /* A start that is merely worse than flat is kept, unless no rescaling would find the rows. */
    double *start = un_vector(&arena, custom.p);
    UN_TRY(arena.status);
    un_copy(custom.p, y.parameters, start);
    UN_TRY(descend(&y, custom.p, &loss));
    if (!rescale)
        un_copy(custom.p, start, y.parameters);
    return loss > -LEAST_GAIN ? relocate(&y, custom.p, dataset->mean) : UNNORM_OK;
}
