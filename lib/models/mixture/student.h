/* A Student component with ν degrees of freedom is a Gaussian of covariance Σ/w, for a hidden scale
 * w ~ Gamma(ν/2, rate ν/2). For a row with p observed cells at squared Mahalanobis distance δ,
 *
 *     log f = log N(μ; μ, Σ) + G(ν, p) − (ν + p)/2 · log(1 + δ/ν)
 *     G(ν, p) = log Γ((ν + p)/2) − log Γ(ν/2) − p/2 · log(ν/2)
 *     E w = (ν + p)/(ν + δ)        E log w = ψ((ν + p)/2) − log((ν + δ)/2)
 */
#ifndef UN_MODELS_MIXTURE_STUDENT_H
#define UN_MODELS_MIXTURE_STUDENT_H

#include "models/mixture/mixture.h"

/* The range in which a fit learns ν. At the top, a component is all but Gaussian. */
enum {
    STUDENT_LEAST_DEGREES = 1,
    STUDENT_MOST_DEGREES = 200
};

/* Where the sums of r w and of r (log w − w) start, after those of a Gaussian mixture. */
typedef struct un_student_sums {
    int64_t scales, logs, length;
} un_student_sums;

static inline un_student_sums un_student_sums_of(const un_mixture_layout *layout) {
    const int64_t first = un_mixture_sums_of(layout).length, n = layout->n_components;
    return (un_student_sums){first, first + n, first + 2 * n};
}

/* G(ν, p) */
double un_student_peak_gain(double degrees, int64_t p);

/* log(ν/2) − ψ(ν/2), which is −E log w before a row is seen, and falls like 1/ν. */
double un_student_log_gap(double degrees);

/* The ν from `least` to `most` whose gap is nearest to this. */
double un_student_degrees_for(double gap, double least, double most);

/* Checks any degrees of freedom that the model has. */
unnorm_status un_student_check(const unnorm_model *model);

unnorm_status un_student_bind(const unnorm_model *model, const double *log_peaks, bool fitting,
                              un_arena *arena, un_student_terms *terms);

/* Gives the degrees of freedom their start. */
unnorm_status un_student_start(unnorm_model *model);

/* Warns of degrees of freedom that a fit has left at their least. */
void un_student_diagnose(const unnorm_model *model, un_warnings *warnings);

#endif
