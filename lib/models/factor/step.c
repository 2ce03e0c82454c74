/* The start and the M-step of factor analysis and PCA. */
#include "models/factor/step.h"

#include <math.h>

#include "numeric/dense.h"

/* A factor that starts at zero would stay there, so each has at least this gᵀψ⁻¹g. */
static const double LEAST_STRENGTH = 0.01;

double un_factor_start_length(double eigenvalue) {
    return sqrt(fmax(eigenvalue - 1, LEAST_STRENGTH));
}

/* If ψ^−½ C ψ^−½ has eigenvalues λ and eigenvectors q, the best rows of G are √(λ − 1) ψ^½ q. */
static unnorm_status start_loadings(const un_factor_fit *fit, unnorm_model *model) {
    UN_TRY(un_make_array(model, FACTOR_LOADINGS));
    UN_ARENA(arena);
    un_factors f;
    UN_TRY(un_factors_of(model, &arena, &f));
    double *scales = un_vector(&arena, f.d), *loadings = un_values(model, FACTOR_LOADINGS);
    UN_TRY(arena.status);
    for (int64_t j = 0; j < f.d; j++)
        scales[j] = 1 / sqrt(f.noise[j]);
    un_axes found;
    double rest = 0;
    UN_TRY(un_scatter_axes(&fit->scatter, scales, f.k, &arena, &found, &rest));
    for (int64_t a = 0; a < un_min(f.k, found.rank); a++) {
        const double length = un_factor_start_length(found.variances[a]);
        for (int64_t j = 0; j < f.d; j++)
            loadings[a * f.d + j] = length * found.axes[a * f.d + j] / scales[j];
    }
    return UNNORM_OK;
}

unnorm_status un_factor_start(const un_factor_fit *fit, unnorm_model *model) {
    if (!un_values(model, FACTOR_MEAN)) {
        UN_TRY(un_make_array(model, FACTOR_MEAN));
        un_copy(fit->scatter.n_cols, fit->scatter.mean, un_values(model, FACTOR_MEAN));
    }
    return un_values(model, FACTOR_LOADINGS) ? UNNORM_OK : start_loadings(fit, model);
}

bool un_factor_project(void *state, unnorm_model *model) {
    const un_factor_fit *fit = state;
    double *noise = un_values(model, FACTOR_NOISE);
    for (int64_t j = 0; j < un_length(model, FACTOR_NOISE); j++)
        noise[j] = fmax(noise[j], fit->floors[j]);
    return true;
}

/* Each entry of the model's noise serves `width` columns. Leaves EM's noise in the model and the
 * longer step's in the fit, and says whether they differ. */
static bool move_noise(const un_factor_fit *fit, unnorm_model *model, const un_expectations *e,
                       const un_regression *r, double *gradient) {
    const int64_t length = un_length(model, FACTOR_NOISE), width = fit->scatter.n_cols / length;
    double *noise = un_values(model, FACTOR_NOISE);
    bool differ = false;
    for (int64_t j = 0; j < length; j++) {
        un_noise_sums sums = {0};
        for (int64_t i = j; i < j + width; i++)
            un_add_noise_sums(e, r, i, 1, &sums);
        const un_noise_step step = un_factor_noise_step(sums, noise[j], fit->floors[j]);
        noise[j] = step.plain;
        gradient[j] = step.gradient;
        un_fill(width, step.longer, fit->long_step + j);
        differ |= step.longer != step.plain;
    }
    return differ;
}

unnorm_status un_factor_maximize(void *state, unnorm_model *model, const double *statistics,
                                 un_em_step *step) {
    un_factor_fit *fit = state;
    UN_ARENA(arena);
    un_factors f;
    un_regression r;
    UN_TRY(un_factors_of(model, &arena, &f));
    const un_expectations e = un_expectations_in(fit, f.k, statistics);
    step->has_gradient = true;
    const un_factor_holds held = {un_is_fixed(model, FACTOR_LOADINGS),
                                  un_is_fixed(model, FACTOR_MEAN)};
    UN_TRY(un_factor_regress(&f, &e, held, &arena, &r));
    UN_TRY(un_factor_move_loadings(&e, &r, held, &f, step->gradient));
    un_copy(f.k * f.d, f.loadings, un_values(model, FACTOR_LOADINGS));
    un_copy(f.d, f.mean, un_values(model, FACTOR_MEAN));
    fit->has_long_step = !un_is_fixed(model, FACTOR_NOISE) &&
                         move_noise(fit, model, &e, &r, step->gradient + (f.k + 1) * f.d);
    return UNNORM_OK;
}

unnorm_status un_factor_line_search(void *state, unnorm_model *model, un_training *training,
                                    const un_em_step *step) {
    (void)training;
    const un_factor_fit *fit = state;
    if (!fit->has_long_step)
        return UNNORM_OK;
    UN_ARENA(arena);
    un_factors f;
    double objective = 0;
    UN_TRY(un_factors_of(model, &arena, &f));
    f.noise = fit->long_step;
    UN_TRY(un_factor_measure(fit, &f, &objective));
    UN_TRY(un_comm_broadcast(&fit->dataset->comm, &objective, 1));
    if (objective < step->objective)
        un_copy(un_length(model, FACTOR_NOISE), f.noise, un_values(model, FACTOR_NOISE));
    return UNNORM_OK;
}
