/* A preconditioner for an energy that is linear in statistics of unknown units: the inverse of
 * their covariance over the rows, which is the Fisher information if the model is right. */
#ifndef UN_ESTIMATORS_FISHER_H
#define UN_ESTIMATORS_FISHER_H

#include "core/optimizer.h"

enum {
    UN_MOST_DENSE_STATISTICS = 1024 /* With more, only their variances are used. */
};

typedef struct un_fisher {
    int64_t p;
    double *scale;   /* 1 / each statistic's deviation. */
    double *inverse; /* Of their correlations, or NULL. */
    double *work;
} un_fisher;

/* Adds `ridge` to the variances. Leaves `fisher` NULL unless the energy offers its statistics, and
 * some coefficients are free. It is for those alone. */
unnorm_status un_find_fisher(const unnorm_model *model, un_view *view, double ridge,
                             un_arena *arena, const un_fisher **fisher);

/* Multiplies the first p entries of v by the inverse covariance M. */
void un_apply_fisher(const un_fisher *fisher, double *v);

/* √(gᵀMg), for the first p entries of a gradient. */
double un_fisher_norm(const un_fisher *fisher, const double *gradient);

/* Writes the pseudo-inverse of a covariance that has been scaled to a unit diagonal, whose lower
 * triangle is read and destroyed. An eigenvalue that is 0 to rounding counts as 1 instead, and adds
 * the squares of its eigenvector to `flat` unless that is NULL. */
unnorm_status un_invert_correlations(int64_t p, double *correlations, double *inverse,
                                     double *flat);

#endif
