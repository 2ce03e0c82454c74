/* What the files of the mixture of Gaussians share: p(x) = Σₖ πₖ N(x; μₖ, Σₖ). */
#ifndef UN_MODELS_MIXTURE_MIXTURE_H
#define UN_MODELS_MIXTURE_MIXTURE_H

#include "core/em.h"
#include "models/mixture/constraints.h"
#include "numeric/dispatch.h"

enum {
    MIXTURE_N_COMPONENTS = UN_N_FEATURES + 1,
    MIXTURE_N_COVARIANCES,
    MIXTURE_COVARIANCE_ROWS,
    MIXTURE_COVARIANCE_COLUMNS
};

enum {
    MIXTURE_COVARIANCE,
    MIXTURE_ASSIGNMENT,
    MIXTURE_START,
    MIXTURE_FLOOR,
    MIXTURE_RIDGE
};

enum {
    MIXTURE_WEIGHTS,
    MIXTURE_MEANS,
    MIXTURE_COVARIANCES,
    MIXTURE_PRECISIONS,
    MIXTURE_FACTORS,
    MIXTURE_LOG_PEAKS,
    MIXTURE_COLLAPSED
};

extern const un_kind un_gaussian_mixture;
extern const un_em_ops un_mixture_em;

const un_mixture_constraint *un_mixture_constraint_of(const unnorm_model *model);
un_mixture_layout un_mixture_layout_of(const unnorm_model *model);

/* Adds factor · v vᵀ to one covariance, as it is stored. */
void un_mixture_add_outer(const un_mixture_layout *layout, double factor, const double *v,
                          double *covariance);

/* What follows from the weights and covariances. The first two are laid out as the covariances. */
typedef struct un_mixture_factors {
    double *precisions; /* P = Σ⁻¹ */
    double *factors;    /* The lower-triangular A with P = AᵀA. */
    double *log_peaks;  /* log πₖ − log det(2πΣₖ)/2 */
} un_mixture_factors;

/* Inverts each covariance, or precision, as AᵀA. UNNORM_ERROR_NUMERIC unless all are positive
 * definite. */
unnorm_status un_mixture_invert(const unnorm_model *model, int array, double *factors,
                                double *inverses);

void un_mixture_log_peaks(const unnorm_model *model, const double *factors, double *log_peaks);

/* Whether every mean is near enough to `shift`, in its own deviations, for single precision to
 * resolve its rows. */
bool un_mixture_suits_float(const unnorm_model *model, const double *factors, const double *shift);

enum {
    MIXTURE_LOWEST_CUTOFF = -500 /* In a fit. */
};

/* A mixture as kernels read it, for rows less some shift. The void pointers hold reals. */
typedef struct un_mixture_state {
    un_mixture_layout layout;
    bool hard;
    bool with_moments;
    const double *precisions;
    const double *means;
    const void *centres; /* The means again. */
    const void *factors; /* A; without matrices, its diagonal, n_components × d. */
    const void *offsets; /* Aμₖ */
    const void *log_peaks;
    const void *cutoffs; /* A term this far below its row's largest, in logarithm, counts as 0. */
    const double *weights;
    double least_share; /* The moments leave out responsibilities below about this many πₖ. */
    const struct un_mixture_pruning *pruning; /* For the pruned E-step. */
} un_mixture_state;

/* `shift` may be NULL. For `fitting`, the cutoffs drop what cannot change a sum over rows. */
unnorm_status un_mixture_bind(const unnorm_model *model, const un_mixture_factors *factors,
                              const double *shift, unnorm_precision precision, bool fitting,
                              un_arena *arena, un_mixture_state *state);

un_needs un_mixture_needs(const un_mixture_state *state);

/* Where each sum of the E-step starts. The log-likelihood is first, then the number of terms above
 * their cutoffs, and no more unless with_moments. With u = x − μₖ and r the responsibility, the
 * rest are r, r u, and r u uᵀ: with matrices its lower triangle, summed over k if they
 * share one, and otherwise its diagonal. */
enum {
    MIXTURE_LIKELIHOOD,
    MIXTURE_LIVE_TERMS,
    MIXTURE_COUNTS
};

typedef struct un_mixture_sums {
    int64_t counts, firsts, seconds, second_stride, length;
} un_mixture_sums;

static inline un_mixture_sums un_mixture_sums_of(const un_mixture_layout *layout) {
    const int64_t k = layout->n_components, d = layout->d;
    const int64_t firsts = MIXTURE_COUNTS + k, seconds = firsts + k * d;
    return layout->matrices
               ? (un_mixture_sums){MIXTURE_COUNTS, firsts, seconds, layout->stride,
                                   seconds + layout->n_covariances * layout->length}
               : (un_mixture_sums){MIXTURE_COUNTS, firsts, seconds, d, seconds + k * d};
}

typedef struct un_mixture_kernels {
    un_add_fn *expect;
    un_apply_fn *log_density, *responsibilities, *predict, *impute;
} un_mixture_kernels;

UN_KERNEL_TABLE(un_mixture_kernels);

/* Using a fitted mixture. */
un_bind_fn un_mixture_bind_log_density, un_mixture_bind_responsibilities, un_mixture_bind_impute;
unnorm_status un_mixture_sample(const unnorm_model *model, un_random *random, int64_t n_rows,
                                double *rows);
unnorm_status un_mixture_objective(const unnorm_model *model, un_view *view, double *objective);

#endif
