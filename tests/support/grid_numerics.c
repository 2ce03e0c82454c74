/* Grid checks of derivatives and kernels. */
#include "core/energy.h"
#include "core/input.h"
#include "core/parameters.h"
#include "core/space.h"
#include "numeric/dispatch.h"
#include "support/grid_checks.h"

typedef unnorm_status loss_fn(const unnorm_model *model, un_view *view, double *value,
                              double *gradient);

/* The sum holds Σ w f, then what `backward` adds. */
static unnorm_status add_energy(const void *state, const un_tile *tile, double *sum) {
    const un_energy *energy = state;
    double *f = tile->scratch;
    un_tile rest = *tile;
    rest.scratch = f + tile->lanes;
    UN_TRY(energy->forward(energy->state, &rest, f));
    sum[0] += un_dot(tile->lanes, f, tile->weights);
    return energy->backward(energy->state, &rest, tile->weights, sum + 1);
}

static unnorm_status mean_energy(const unnorm_model *model, un_view *view, double *value,
                                 double *gradient) {
    const un_energy_ops *ops = model->kind->energy;
    UN_ARENA(arena);
    un_energy energy;
    UN_TRY(ops->bind(model, UNNORM_DOUBLE, &arena, &energy));
    un_summand summand = {add_energy, &energy, 1 + un_n_parameters(model), energy.needs};
    summand.needs.panels++;
    double *sum = doubles(summand.length);
    UN_TRY(un_sum_rows(view, &summand, sum));
    if (ops->finish_gradient)
        ops->finish_gradient(model, sum + 1);
    *value = sum[0];
    if (gradient)
        un_copy(summand.length - 1, sum + 1, gradient);
    return UNNORM_OK;
}

/* Along random directions of the free vector, from a point near the fit. */
static void check_gradient(unnorm_model *model, un_view *view, loss_fn *loss) {
    const int64_t n = un_free_length(model);
    const double step = 1e-5;
    double *x = doubles(n), *constrained = doubles(un_n_parameters(model)), *gradient = doubles(n);
    double value = 0, without_gradient = 0;
    un_pack(model, x);
    un_add_scaled(n, 0.02, normals(1, n), x);
    un_unpack(model, x);
    ok(loss(model, view, &value, constrained));
    ok(loss(model, view, &without_gradient, NULL));
    assert_near(without_gradient, value, 1e-12 * (1 + fabs(value)));
    un_free_gradient(model, x, constrained, gradient);
    for (uint64_t seed = 2; seed < 8; seed++) {
        const double *direction = normals(seed, n);
        double ends[2] = {0};
        for (int side = 0; side < 2; side++) {
            double *moved = copied(n, x);
            un_add_scaled(n, side ? step : -step, direction, moved);
            un_unpack(model, moved);
            ok(loss(model, view, &ends[side], NULL));
        }
        assert_near(un_dot(n, gradient, direction), (ends[1] - ends[0]) / (2 * step),
                    1e-5 * un_norm(n, gradient) + 1e-9 * fabs(value));
    }
}

static un_view validated_view(const unnorm_model *model, const unnorm_data *data, un_arena *arena) {
    un_dataset *dataset = zeroed(1, sizeof *dataset);
    ok(un_model_open(model, data, arena, dataset));
    ok(un_validate_rows(dataset, arena));
    return un_view_of(dataset, un_input_map(model), UNNORM_DOUBLE);
}

void gradients_match_differences(const grid_case *c) {
    unnorm_data *data = data_of(grid_rows(c, c->n_rows), c->n_rows, c->n_cols);
    double *weights = normals(3, c->n_rows);
    for (int64_t i = 0; i < c->n_rows; i++)
        weights[i] = exp(weights[i] / 2);
    ok(unnorm_data_set_weights(data, weights, c->n_rows));
    unnorm_model *model = grid_fit(c, data);
    if (!model->kind->energy)
        skip();
    UN_ARENA(arena);
    un_view view = validated_view(model, data, &arena);
    if (model->kind->energy->score_matching && un_count_columns(model).discrete == 0)
        check_gradient(model, &view, model->kind->energy->score_matching);
    if (!model->kind->energy->interior_only)
        check_gradient(model, &view, mean_energy);
}

void scores_match_differences(const grid_case *c) {
    const int64_t d = c->n_cols;
    const double *rows = grid_rows(c, c->n_rows);
    const unnorm_model *model = grid_fit(c, data_of(rows, c->n_rows, d));
    if (!model->kind->energy)
        skip();
    double *scores = doubles(3 * d), *pair = doubles(2 * d), ends[2] = {0};
    const unnorm_data *pair_data = data_of(pair, 2, d);
    ok(unnorm_grad_log_density(model, data_of(rows, 3, d), scores, 3 * d));
    UN_ARENA(arena);
    un_space *space = NULL;
    ok(un_raw_space(model, &arena, &space));
    for (int64_t cell = 0; cell < 3 * d; cell++) {
        if (!space->of_column[cell % d]->type->tangents) {
            assert_near(scores[cell], 0, 0);
            continue;
        }
        const double step = 1e-5 * fmax(fabs(rows[cell]), 1e-2);
        un_copy(d, rows + cell / d * d, pair);
        un_copy(d, pair, pair + d);
        pair[cell % d] -= step;
        pair[d + cell % d] += step;
        ok(unnorm_log_unnormalized(model, pair_data, ends, 2));
        assert_near(scores[cell], (ends[1] - ends[0]) / (2 * step),
                    1e-5 * un_largest(3 * d, scores));
    }
}

void instruction_sets_agree(const grid_case *c) {
    const double *rows = grid_rows(c, c->n_rows);
    const unnorm_data *data = data_of(rows, c->n_rows, c->n_cols);
    const char *usual = unnorm_instruction_set(), *others[] = {"avx2", "avx512", "neon"};
    for (unnorm_precision precision = UNNORM_DOUBLE; precision <= UNNORM_FLOAT; precision++) {
        assert_true(un_use_isa("portable"));
        const unnorm_model *portable = grid_fit_in(c, data, precision);
        for (int i = 0; i < UN_COUNT(others); i++)
            if (un_use_isa(others[i]))
                assert_behaves_alike(grid_fit_in(c, data, precision), portable, rows,
                                     precision == UNNORM_FLOAT ? fmax(1e-3, c->rounding)
                                                               : c->rounding);
    }
    assert_true(un_use_isa(usual));
}

void float_agrees_with_double(const grid_case *c) {
    const double *rows = grid_rows(c, c->n_rows);
    const unnorm_data *data = data_of(rows, c->n_rows, c->n_cols);
    const unnorm_model *model = grid_fit_in(c, data, UNNORM_DOUBLE);
    assert_behaves_alike(grid_fit_in(c, data, UNNORM_FLOAT), model, rows, fmax(1e-3, c->rounding));
    int64_t width = 0;
    if (unnorm_transform_width(model, &width) != UNNORM_OK)
        return;
    const int64_t length = c->n_rows * width;
    const double *wide = transformed(model, data, c->n_rows), size = un_largest(length, wide);
    float *narrow = zeroed(length, sizeof *narrow);
    ok(unnorm_transform_f32(model, data, narrow, length));
    for (int64_t i = 0; i < length; i++)
        assert_near(narrow[i], wide[i], 1e-4 * size);
}
