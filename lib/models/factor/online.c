/* How PCA and factor analysis learn from a batch when its covariance cannot just be added up: by
 * online EM if it has missing cells, and through a sketch if it has too many columns. */
#include "models/online.h"

#include <unnorm/factor.h>

#include "core/parameters.h"
#include "models/factor/implied.h"
#include "models/factor/sketch.h"
#include "models/factor/step.h"
#include "numeric/dense.h"

enum {
    STEPS_ON_SKETCH = 5
};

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

static unnorm_status begin(unnorm_model *model, un_online_rows *sample, double *sketch) {
    un_dataset *dataset = sample->training.view->dataset;
    UN_TRY(un_sketch_model(model, sample->weight, sketch));
    if (!sample->is_whole || dataset->has_missing)
        return UNNORM_OK;
    UN_ARENA(arena);
    un_scatter scatter;
    UN_TRY(un_scatter_to_sketch(model, dataset, &arena, &scatter));
    return un_sketch_add(model, &scatter, 1, sketch);
}

static unnorm_status learn_from_sketch(un_factor_fit *fit, unnorm_model *model,
                                       un_online_rows *batch, double *sketch) {
    UN_TRY(un_sketch_add(model, &fit->scatter, fit->dataset->total_weight / batch->weight, sketch));
    if (model->kind == &un_pca && !un_has_fixed_array(model)) {
        un_pca_from_sketch(sketch, batch->weight, model);
        return UNNORM_OK;
    }
    UN_ARENA(arena);
    double *statistics = un_vector(&arena, un_factor_count_statistics(fit, model));
    un_em_step step = {.gradient = un_vector(&arena, un_n_parameters(model))};
    UN_TRY(un_scatter_of_sketch(model, sketch, &arena, &fit->scatter));
    for (int done = 0; done < STEPS_ON_SKETCH; done++) {
        UN_TRY(un_factor_expect(fit, model, &batch->training, statistics, &step));
        UN_TRY(un_factor_maximize(fit, model, statistics, &step));
    }
    return UNNORM_OK;
}

static unnorm_status step(unnorm_model *model, un_online_rows *batch, double *sketch,
                          double *objective) {
    if (model->kind != &un_pca && un_choice(model, FACTOR_METHOD) == FACTOR_MINRES)
        return UN_FAIL(UNNORM_ERROR_UNSUPPORTED,
                       "minimum residuals learn from batches only if no cell is missing and there "
                       "are at most 1,024 columns; use the method 'likelihood'");
    un_dataset *dataset = batch->training.view->dataset;
    const bool has_sketch = un_sketch_length(model) > 0;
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
    un_imply_factor_sums(&f, dataset->has_missing, 1, past);
    find_floors(model, &f, past + at.squares, fit.floors);
    un_model_forget_results(model);
    if (!dataset->has_missing)
        UN_TRY(un_scatter_to_sketch(model, dataset, &arena, &fit.scatter));
    if (has_sketch && !dataset->has_missing) {
        UN_TRY(un_factor_measure(&fit, &f, objective));
        return learn_from_sketch(&fit, model, batch, sketch);
    }
    static const un_em_ops halves = {.count_statistics = un_factor_count_statistics,
                                     .expect = un_factor_expect,
                                     .maximize = un_factor_maximize};
    UN_TRY(un_online_step(&halves, &fit, model, batch, past, objective));
    if (!has_sketch)
        return UNNORM_OK;
    UN_TRY(un_model_refresh(model));
    return un_sketch_model(model, batch->weight, sketch);
}

static unnorm_status moments(const unnorm_model *model, double weight, double *mean,
                             double *covariance) {
    const int64_t d = model->sizes[UN_N_FEATURES];
    un_copy(d, un_values(model, FACTOR_MEAN), mean);
    UN_TRY(unnorm_factor_covariance(model, covariance, d * d));
    un_scale(d * d, 1 / un_divisor_factor(model, weight), covariance);
    return UNNORM_OK;
}

const un_online_ops un_factor_online = {.count_kept = un_sketch_length,
                                        .begin = begin,
                                        .step = step,
                                        .moments = moments,
                                        .forgetting = 2.5,
                                        .growth = 0.25};
