/* The kind, and the generative model. */
#include "models/sparse/sparse.h"

#include <float.h>
#include <math.h>

#include <unnorm/sparse_coding.h>

#include "numeric/dense.h"

static const char *const sizes[] = {"n_features", "n_components", NULL};
static const char *const priors[] = {"laplace", "cauchy", NULL};
static const char *const signs[] = {"any", "non_negative", NULL};
static const char *const encoders[] = {"map", "omp", NULL};

static const un_option_spec options[] = {
    [SPARSE_ALPHA] = {"alpha", NULL, 1, 0, DBL_MAX},
    [SPARSE_PRIOR] = {"prior", priors},
    [SPARSE_CAUCHY_SCALE] = {"cauchy_scale", NULL, 1, 1e-100, 1e100},
    [SPARSE_CODE_SIGNS] = {"code_signs", signs},
    [SPARSE_ATOM_SIGNS] = {"atom_signs", signs},
    [SPARSE_ENCODER] = {"encoder", encoders, .after_fit = true},
    [SPARSE_ENCODER_ALPHA] = {"encoder_alpha", NULL, -1, -1, DBL_MAX, .after_fit = true},
    [SPARSE_N_NONZERO] = {"n_nonzero", NULL, 0, 0, UN_MAX_SIZE, .after_fit = true},
    [SPARSE_RESIDUAL] = {"residual", NULL, 0, 0, DBL_MAX, .after_fit = true},
    {0},
};

static const un_array_spec arrays[] = {
    [SPARSE_ATOMS] = {"atoms", UN_PARAMETER, 2, {SPARSE_N_COMPONENTS, UN_N_FEATURES}},
    [SPARSE_USAGE] = {"usage", UN_RESULT, 1, {SPARSE_N_COMPONENTS}, UN_NON_NEGATIVE},
    [SPARSE_CODE_SCALES] = {"code_scales", UN_RESULT, 1, {SPARSE_N_COMPONENTS}, UN_NON_NEGATIVE},
    [SPARSE_NOISE] = {"noise_variance", UN_RESULT, 0, {0}, UN_NON_NEGATIVE},
    [SPARSE_N_REPLACED] = {"n_replaced", UN_RESULT, 0, {0}, UN_NON_NEGATIVE},
    {0},
};

/* Atoms go from the strongest code to the weakest. */
static unnorm_status canonicalize(unnorm_model *model) {
    const int64_t d = model->sizes[UN_N_FEATURES], k = model->sizes[SPARSE_N_COMPONENTS];
    double *atoms = un_values(model, SPARSE_ATOMS);
    if (!un_choice(model, SPARSE_CODE_SIGNS))
        for (int64_t a = 0; a < k; a++)
            un_scale(d, un_leading_sign(d, atoms + a * d), atoms + a * d);
    UN_ARENA(arena);
    int64_t *order = un_take(&arena, k, sizeof *order);
    UN_TRY(arena.status);
    UN_TRY(un_order_falling(k, un_values(model, SPARSE_CODE_SCALES), order));
    UN_TRY(un_reorder_rows(k, 1, order, un_values(model, SPARSE_CODE_SCALES)));
    UN_TRY(un_reorder_rows(k, 1, order, un_values(model, SPARSE_USAGE)));
    return un_reorder_rows(k, d, order, atoms);
}

/* A Laplace cause has the mean square that the fit found; a Cauchy one has none, and keeps σ. */
static double draw_cause(const unnorm_model *model, int64_t atom, un_random *random) {
    const double u = un_random_uniform(random);
    const double size = un_choice(model, SPARSE_PRIOR) == SPARSE_CAUCHY
                            ? model->options[SPARSE_CAUCHY_SCALE] * tan(M_PI_2 * u)
                            : -M_SQRT1_2 * un_values(model, SPARSE_CODE_SCALES)[atom] * log(u);
    return un_choice(model, SPARSE_CODE_SIGNS) || un_random_below(random, 2) ? size : -size;
}

static unnorm_status sample(const unnorm_model *model, un_random *random, int64_t n_rows,
                            double *rows) {
    if (!un_values(model, SPARSE_NOISE) || !un_values(model, SPARSE_CODE_SCALES))
        return UN_FAIL(UNNORM_ERROR_STATE,
                       "sampling needs the sizes of the codes and the noise, which only a fit "
                       "gives; to keep the atoms as they are, fix them and fit");
    const int64_t d = model->sizes[UN_N_FEATURES], k = model->sizes[SPARSE_N_COMPONENTS];
    const double *atoms = un_values(model, SPARSE_ATOMS);
    for (int64_t i = 0; i < n_rows; i++) {
        double *x = rows + i * d;
        un_random own = un_random_branch(random, i);
        un_random_normals(&own, x, d);
        un_scale(d, sqrt(*un_values(model, SPARSE_NOISE)), x);
        for (int64_t a = 0; a < k; a++)
            un_add_scaled(d, draw_cause(model, a, &own), atoms + a * d, x);
    }
    return UNNORM_OK;
}

static int64_t count_atoms(const unnorm_model *model) {
    return model->sizes[SPARSE_N_COMPONENTS];
}

const un_kind un_sparse_coding = {
    .name = "sparse_coding",
    .sizes = sizes,
    .options = options,
    .arrays = arrays,
    .takes_missing = true,
    .canonicalize = canonicalize,
    .transform = un_sparse_bind_codes,
    .transform_width = count_atoms,
    .inverse_transform = un_sparse_bind_inverse,
    .impute = un_sparse_bind_impute,
    .sample = sample,
    .em = &un_sparse_em,
};

unnorm_status unnorm_sparse_coding_create(int64_t n_features, int64_t n_components,
                                          unnorm_model **model) {
    return un_model_create(&un_sparse_coding, (int64_t[]){n_features, n_components}, model);
}

unnorm_status un_sparse_check(const unnorm_model *model) {
    UN_TRY(un_model_check_kind(model, &un_sparse_coding));
    return un_model_check_ready(model);
}
