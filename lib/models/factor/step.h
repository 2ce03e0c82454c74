/* The EM iteration that both models use. */
#ifndef UN_MODELS_FACTOR_STEP_H
#define UN_MODELS_FACTOR_STEP_H

#include "core/em.h"
#include "models/factor/regression.h"
#include "stats/scatter.h"

/* What the steps of one fit share. */
typedef struct un_factor_fit {
    un_dataset *dataset;
    un_scatter scatter;
    double mean_variance;
    double *floors;    /* One for each entry of the model's noise. */
    double *long_step; /* ψ for each column, as the M-step proposes it to the line search. */
    bool has_long_step;
} un_factor_fit;

/* Leaves the floors at zero. */
unnorm_status un_factor_open(const unnorm_model *model, un_dataset *dataset, un_arena *arena,
                             un_factor_fit *fit);

un_expectations un_expectations_in(const un_factor_fit *fit, int64_t k, const double *statistics);

/* The objective on the fit's rows, at any parameters. */
unnorm_status un_factor_measure(const un_factor_fit *fit, const un_factors *factors,
                                double *objective);

/* √(gᵀψ⁻¹g) for a factor that starts along an eigenvector of ψ^−½ C ψ^−½. */
double un_factor_start_length(double eigenvalue);

/* Gives the mean, unless it is present, and the loadings that are best for the model's noise. */
unnorm_status un_factor_start(const un_factor_fit *fit, unnorm_model *model);

/* Members of un_em_ops, which take a un_factor_fit as their state. */
int64_t un_factor_count_statistics(const void *state, const unnorm_model *model);
unnorm_status un_factor_expect(void *state, unnorm_model *model, un_training *training,
                               double *statistics, un_em_step *step);
unnorm_status un_factor_maximize(void *state, unnorm_model *model, const double *statistics,
                                 un_em_step *step);
unnorm_status un_factor_line_search(void *state, unnorm_model *model, un_training *training,
                                    const un_em_step *step);
bool un_factor_project(void *state, unnorm_model *model);

#endif
