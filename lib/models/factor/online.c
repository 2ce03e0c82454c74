/* The part of PCA and factor analysis in online EM, which serves rows that have missing cells, or too
 * many columns for their covariance to be kept. */
#include "models/online.h"

#include <unnorm/factor.h>

#include "models/factor/implied.h"
#include "models/factor/step.h"
#include "numeric/dense.h"
#include "stats/sparse_scatter.h"

/* As a share of the least variance that the model gives a column. */
static const double PCA_NOISE_FLOOR = 1e-9;

/* E uuᵀ = I, E v r = G and E r² = gᵀg + ψ. The misfits serve only the line search. */
void un_imply_factor_sums(const un_factors *f, bool by_column, double weight, double *sums) {
    const un_factor_sums at = un_factor_sums_of(f->d, f->k, by_column);
    for (double *moments = sums; moments < sums + at.cross; moments += un_triangle(f->k + 1))
        for (int64_t a = 0; a <= f->k; a++)
            moments[un_triangle(a) + a] = weight;
    un_add_scaled(f->k * f->d, weight, f->loadings, sums + at.cross);
    un_add_scaled(f->d, weight, f->noise, sums + at.squares);
    for (int64_t a = 0; a < f->k; a++)
        for (int64_t j = 0; j < f->d; j++)
            sums[at.squares + j] += weight * pow(f->loadings[a * f->d + j], 2);
}

/* The model's own variances stand in for the rows'. No floor is above the present noise. */
static void find_floors(const unnorm_model *model, const un_factors *f, const double *variances,
                        double *floors) {
    const bool is_pca = model->kind == &un_pca;
    const double share = is_pca ? PCA_NOISE_FLOOR : model->options[FACTOR_NOISE_FLOOR];
    un_fill(un_length(model, FACTOR_NOISE), INFINITY, floors);
    for (int64_t j = 0; j < f->d; j++) {
        double *floor = floors + (is_pca ? 0 : j);
        *floor = fmin(*floor, fmin(share * variances[j], f->noise[j]));
    }
}

/* NOLINTNEXTLINE(readability-non-const-parameter): the signature is un_online_ops's. */
static unnorm_status step(unnorm_model *model, un_training *batch, double share, double *kept,
                          double *objective) {
    (void)kept;
    if (model->kind != &un_pca && un_choice(model, FACTOR_METHOD) == FACTOR_MINRES)
        return UN_FAIL(UNNORM_ERROR_UNSUPPORTED,
                       "minimum residuals learn from batches only if no cell is missing and there "
                       "are at most 1,024 columns; use the method 'likelihood'");
    un_dataset *dataset = batch->view->dataset;
    UN_ARENA(arena);
    un_factors f;
    UN_TRY(un_factors_of(model, &arena, &f));
    const un_factor_sums at = un_factor_sums_of(f.d, f.k, dataset->has_missing);
    un_factor_fit fit = {.dataset = dataset,
                         .scatter.n_cols = f.d,
                         .floors = un_vector(&arena, f.d),
                         .long_step = un_vector(&arena, f.d)};
    double *past = un_vector(&arena, at.length);
    UN_TRY(arena.status);
    if (!dataset->has_missing)
        UN_TRY((dataset->is_sparse ? un_sparse_scatter_of : un_scatter_of)(dataset, &arena,
                                                                           &fit.scatter));
    un_imply_factor_sums(&f, dataset->has_missing, 1, past);
    find_floors(model, &f, past + at.squares, fit.floors);
    un_model_forget_results(model);
    static const un_em_ops halves = {.count_statistics = un_factor_count_statistics,
                                     .expect = un_factor_expect,
                                     .maximize = un_factor_maximize};
    return un_online_step(&halves, &fit, model, batch, share, past, objective);
}

static unnorm_status moments(const unnorm_model *model, double weight, double *mean,
                             double *covariance) {
    const int64_t d = model->sizes[UN_N_FEATURES];
    un_copy(d, un_values(model, FACTOR_MEAN), mean);
    UN_TRY(unnorm_factor_covariance(model, covariance, d * d));
    if (model->kind == &un_pca && un_choice(model, PCA_DIVISOR) == 1 && weight >= 2)
        un_scale(d * d, (weight - 1) / weight, covariance);
    return UNNORM_OK;
}

const un_online_ops un_factor_online = {
    .step = step, .moments = moments, .forgetting = 3, .growth = 0.25};
