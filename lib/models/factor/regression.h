/* The M-step of one factor analyser, whether it stands alone or is part of a mixture. */
#ifndef UN_MODELS_FACTOR_REGRESSION_H
#define UN_MODELS_FACTOR_REGRESSION_H

#include "models/factor/factor.h"

/* The parts of the E-step's statistics, for u = (v, 1) and r = x − mean. Each is a mean over all
 * rows, in which a row that lacks column j counts as 0 towards that column's entries. */
typedef struct un_expectations {
    const double *moments;        /* E uuᵀ, packed, over all rows. */
    const double *column_moments; /* The same for each column; NULL if no cell is missing. */
    const double *cross;          /* E u r, (k + 1) × d. */
    const double *squares;        /* r² */
    const double *misfits;        /* (r − Gᵀ E v)² */
} un_expectations;

/* Points into sums that are laid out as un_factor_sums_of says. */
un_expectations un_expectations_of(int64_t d, int64_t k, bool by_column, const double *statistics);

/* Gives the rows and columns of a packed symmetric matrix from `first` up to `end`. */
void un_unpack_triangle(const double *packed, int64_t first, int64_t end, double *square);

/* Which parameters are fixed. */
typedef struct un_factor_holds {
    bool loadings, mean;
} un_factor_holds;

/* For the coefficients θ = (gⱼ, 0) of each column, with A = E uuᵀ and b = E u r. */
typedef struct un_regression {
    double *slopes;   /* b − Aθ, (k + 1) × d */
    double *changes;  /* The step in θ, likewise; 0 in the rows that are fixed. */
    double *observed; /* The share of the weight that has the column. */
    double *before;   /* E (r − θ·u)² */
    double *after;    /* The same after the step. */
} un_regression;

/* A column that no row has takes no step. */
unnorm_status un_factor_regress(const un_factors *f, const un_expectations *e, un_factor_holds held,
                                un_arena *arena, un_regression *r);

/* Takes the step in the loadings and the mean, which must follow them as one more row. `gradient`
 * is (k + 1) × d likewise; its rows that are held are left alone. */
unnorm_status un_factor_move_loadings(const un_expectations *e, const un_regression *r,
                                      un_factor_holds held, un_factors *f, double *gradient);

/* The entries of the regression and the expectations, summed over all that share one ψ. */
typedef struct un_noise_sums {
    double observed, before, after, misfits;
} un_noise_sums;

void un_add_noise_sums(const un_expectations *e, const un_regression *r, int64_t column,
                       double weight, un_noise_sums *sums);

typedef struct un_noise_step {
    double plain;  /* EM's ψ. */
    double longer; /* For the line search. */
    double gradient;
} un_noise_step;

un_noise_step un_factor_noise_step(un_noise_sums sums, double psi, double floor);

#endif
