/* Using a fitted mixture of factor analysers: densities, causes, imputation and samples. */
#include <math.h>

#include <unnorm/factor_mixture.h>

#include "models/factor_mixture/recognition.h"
#include "models/mixture/weights.h"
#include "numeric/dense.h"

static unnorm_status bind(const unnorm_model *model, un_apply_fn *kernel, int64_t n_outputs,
                          un_arena *arena, un_map *map, un_row_function *function) {
    un_mfa_state *state = un_take(arena, 1, sizeof *state);
    UN_TRY(arena->status);
    UN_TRY(un_mfa_bind(model, arena, state));
    *map = (un_map){0};
    *function = (un_row_function){kernel, state, n_outputs, state->needs};
    return UNNORM_OK;
}

#define DEFINE_BIND(name, kernel, n_outputs)                                                       \
    unnorm_status name(const unnorm_model *model, unnorm_precision precision, un_arena *arena,     \
                       un_map *map, un_row_function *function) {                                   \
        return bind(model, un_mfa_kernels_for(precision)->kernel, n_outputs, arena, map,           \
                    function);                                                                     \
    }

static un_bind_fn bind_predict;

DEFINE_BIND(un_mfa_bind_log_density, log_density, 1)
DEFINE_BIND(un_mfa_bind_responsibilities, responsibilities, model->sizes[MFA_N_COMPONENTS])
DEFINE_BIND(bind_predict, predict, 1)
DEFINE_BIND(un_mfa_bind_impute, impute, model->sizes[UN_N_FEATURES])
DEFINE_BIND(un_mfa_bind_score, score, model->sizes[UN_N_FEATURES])

unnorm_status un_mfa_objective(const unnorm_model *model, un_view *view, double *objective) {
    UN_ARENA(arena);
    un_mfa_state state;
    UN_TRY(un_mfa_bind(model, &arena, &state));
    const un_summand summand = {un_mfa_kernels_for(view->precision)->log_likelihood, &state, 1,
                                state.needs};
    UN_TRY(un_sum_rows(view, &summand, objective));
    *objective = -*objective;
    return UNNORM_OK;
}

unnorm_status unnorm_factor_mixture_predict(const unnorm_model *model, const unnorm_data *data,
                                            int64_t *labels, int64_t length) {
    UN_TRY(un_model_check_kind(model, &un_factor_mixture));
    UN_TRY(un_model_apply(model, bind_predict, data, (un_output){labels, length, UNNORM_DOUBLE}));
    un_labels_from_doubles(length, labels);
    return UNNORM_OK;
}

/* x = μ + Gᵀv + √ψ z, for standard normal v and z. */
static unnorm_status draw_rows(const unnorm_model *model, un_random *random, int64_t n_rows,
                               double *rows, int64_t *labels) {
    UN_ARENA(arena);
    double *v = un_vector(&arena, model->sizes[MFA_N_FACTORS]);
    UN_TRY(arena.status);
    for (int64_t i = 0; i < n_rows; i++) {
        const int64_t c = un_draw_component(model->sizes[MFA_N_COMPONENTS],
                                            un_values(model, MFA_WEIGHTS), random);
        const un_factors f = un_mfa_component(model, c);
        double *x = rows + i * f.d;
        un_random_normals(random, v, f.k);
        un_random_normals(random, x, f.d);
        for (int64_t j = 0; j < f.d; j++)
            x[j] = f.mean[j] + sqrt(f.noise[j]) * x[j];
        for (int64_t a = 0; a < f.k; a++)
            un_add_scaled(f.d, v[a], f.loadings + a * f.d, x);
        if (labels)
            labels[i] = c;
    }
    return UNNORM_OK;
}

unnorm_status un_mfa_sample(const unnorm_model *model, un_random *random, int64_t n_rows,
                            double *rows) {
    return draw_rows(model, random, n_rows, rows, NULL);
}

unnorm_status unnorm_factor_mixture_sample(const unnorm_model *model, int64_t n_rows, uint64_t seed,
                                           double *rows, int64_t length, int64_t *labels) {
    UN_TRY(un_model_check_kind(model, &un_factor_mixture));
    UN_TRY(un_model_check_ready(model));
    UN_REQUIRE(rows);
    UN_REQUIRE(labels);
    UN_TRY(un_check_range("n_rows", n_rows, 1, UN_MAX_SIZE));
    UN_TRY(un_check_length("rows", length, n_rows * model->sizes[UN_N_FEATURES]));
    un_random random = un_random_seeded(seed);
    return draw_rows(model, &random, n_rows, rows, labels);
}
