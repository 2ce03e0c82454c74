/* Sparse coding: the tables of the kind, and the coder that finds the causes of rows. */
#ifndef UN_MODELS_SPARSE_SPARSE_H
#define UN_MODELS_SPARSE_SPARSE_H

#include "core/em.h"
#include "numeric/dispatch.h"

enum {
    SPARSE_N_COMPONENTS = UN_N_FEATURES + 1
};

enum {
    SPARSE_ATOMS,
    SPARSE_USAGE,
    SPARSE_CODE_SCALES,
    SPARSE_NOISE,
    SPARSE_N_REPLACED
};

enum {
    SPARSE_ALPHA,
    SPARSE_PRIOR,
    SPARSE_CAUCHY_SCALE,
    SPARSE_CODE_SIGNS,
    SPARSE_ATOM_SIGNS,
    SPARSE_ENCODER,
    SPARSE_ENCODER_ALPHA,
    SPARSE_N_NONZERO,
    SPARSE_RESIDUAL
};

/* The first two are the priors, in the order of that option. */
typedef enum un_coding {
    SPARSE_LAPLACE,
    SPARSE_CAUCHY,
    SPARSE_PURSUIT
} un_coding;

extern const un_kind un_sparse_coding;
extern const un_em_ops un_sparse_em;

/* A dictionary made ready for the kernels, in their precision. For the active-set methods, d
 * and k are padded with zeros to whole vectors, which gives the two pitches.
 *
 * Atoms of unequal length are balanced: an active-set search takes each atom times its `unit`, and
 * so pays α · unit for its code, which it finally multiplies by the unit. The Cauchy prior's
 * descent keeps the atoms, and scales its steps to match. */
typedef struct un_coder {
    un_coding coding;
    int64_t d, k, d_pitch, k_pitch;
    const void *atoms;   /* k × d_pitch */
    const void *columns; /* d_pitch × k_pitch */
    const void *gram;    /* k × k_pitch, or NULL if that would not pay. */
    const void *units;   /* k_pitch: 1 over each atom's length if `balanced`, and otherwise 1. */
    const float *screen_columns; /* These two are in float, and NULL if rows are not screened. */
    const float *screen_gram;
    double alpha, least_alpha; /* The second is the least α · unit. */
    bool balanced;
    bool non_negative;
    double longest;                 /* The largest squared length of an atom. */
    int64_t capacity;               /* The most atoms that are active at once. */
    double residual;                /* Pursuit stops at this squared error. */
    double cauchy_scale, curvature; /* σ, and the balanced Gram matrix's largest eigenvalue. */
    const void *bounds;             /* k: that eigenvalue over each squared unit. */
    bool learning;                  /* Sums include the products. */
    bool rough;                     /* See un_code_use. */
    const struct un_coder *search;  /* What sweeps fall back on; NULL if there are no sweeps. */
    const struct un_coder *precise; /* In double, for rows whose lasso a float cannot resolve. */
    un_needs needs;
} un_coder;

/* The means over rows that an E-step gives, laid end to end. */
typedef struct un_code_means {
    double *cost, *squared_error, *n_observed;
    double *usage, *squares; /* k: of v ≠ 0, and of v². */
    double *code_code;       /* k × k: of v vᵀ, when learning. */
    double *code_row;        /* k × d: of v xᵀ, with missing cells reconstructed; likewise. */
} un_code_means;

static inline un_code_means un_code_means_in(double *sum, int64_t k, bool learning) {
    double *products = sum + 3 + 2 * k;
    return (un_code_means){sum,
                           sum + 1,
                           sum + 2,
                           sum + 3,
                           sum + 3 + k,
                           learning ? products : NULL,
                           learning ? products + k * k : NULL};
}

static inline int64_t un_code_means_length(int64_t d, int64_t k, bool learning) {
    return un_plus(3 + 2 * k, learning ? un_times(k, k + d) : 0);
}

/* The state of each function is a un_coder. */
typedef struct un_coder_kernels {
    un_apply_fn *encode;
    un_add_fn *add; /* The terms of un_code_means; of v vᵀ, at least the lower triangle. */
} un_coder_kernels;

typedef un_coder_kernels un_lasso_kernels, un_sweep_kernels, un_cauchy_kernels;
UN_KERNEL_TABLE(un_lasso_kernels);
UN_KERNEL_TABLE(un_sweep_kernels);
UN_KERNEL_TABLE(un_cauchy_kernels);

enum {
    UN_MOST_SWEPT_ATOMS = 16,
    /* Beyond this, the Gram matrix is over 32 MB, and correlations come from the residual. */
    UN_MOST_ATOMS_WITH_GRAM = 2048,
    UN_LASSO_BLOCK = 32, /* Rows whose correlations with the atoms are found at once. */
    UN_CAUCHY_BLOCK = 48 /* Rows that descend together. */
};

/* The share of α beyond which the rounding of a correlation rules out a float. */
#define UN_MOST_FLOAT_ROUNDING 3e-3

/* The correlation that an atom must have with a residual to be used. */
static inline double un_sparse_threshold(const unnorm_model *model) {
    return un_choice(model, SPARSE_PRIOR) == SPARSE_LAPLACE ? model->options[SPARSE_ALPHA] : 0;
}

/* Learning needs the products. The first two match false and true. */
typedef enum un_code_use {
    SPARSE_TO_MEASURE,
    SPARSE_TO_LEARN,
    SPARSE_TO_LEARN_ROUGHLY /* Screening stops early, and proves nothing. */
} un_code_use;

/* The E-step under the model's prior. */
unnorm_status un_sparse_expect(const unnorm_model *model, un_view *view, un_code_use use,
                               double *means);

typedef struct un_coding_request {
    bool as_in_fit;      /* Otherwise the encoder's options hold. */
    const double *atoms; /* Optional, in place of the model's. They need not have been checked. */
    int64_t n_rows;      /* Optional. A coder for a few rows is quicker to make. */
} un_coding_request;

/* The function that gives codes. Its state lives in `arena`. */
unnorm_status un_sparse_bind_coding(const unnorm_model *model, un_coding_request request,
                                    unnorm_precision precision, un_arena *arena,
                                    un_row_function *function);

un_bind_fn un_sparse_bind_codes, un_sparse_bind_inverse, un_sparse_bind_impute;

/* Aᵀv for each row, with the codes of a fit, whatever the encoder. */
un_bind_fn un_sparse_bind_explained;

unnorm_status un_sparse_largest_alpha(const unnorm_model *model, un_dataset *dataset,
                                      double *alpha);

/* Fails unless this is a sparse coding model with atoms. */
unnorm_status un_sparse_check(const unnorm_model *model);

#endif
