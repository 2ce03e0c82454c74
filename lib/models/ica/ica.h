/* What the files of the ICA models share. */
#ifndef UN_MODELS_ICA_ICA_H
#define UN_MODELS_ICA_ICA_H

#include "model/energy.h"
#include "model/input.h"
#include "models/potential.h"
#include "numeric/dispatch.h"

enum {
    ICA_N_FILTERS = UN_N_INPUT_SIZES
};

enum {
    ICA_POTENTIAL,
    ICA_INPUT
};

enum {
    ICA_WHITENED_FILTERS = UN_N_INPUT_ARRAYS,
    ICA_GAINS, /* One number per filter: a square model's s, or an overcomplete model's α. */
    ICA_FILTERS,
    ICA_BASIS
};

extern const un_kind un_ica, un_overcomplete_ica;
extern const un_energy_ops un_ica_energy, un_overcomplete_ica_energy;

unnorm_status un_ica_sample(const unnorm_model *model, un_random *random, int64_t n_rows,
                            double *rows);

/* f = Σₖ αₖ G(wₖ·z), in a kernel's precision. A square model's scales are folded into W. */
typedef struct un_ica_state {
    int64_t n_filters, n_components;
    un_potential potential;
    const void *w;               /* n_filters × n_components */
    const void *alpha;           /* n_filters */
    const void *weighted_w_t;    /* Wᵀ diag α */
    const void *squared_lengths; /* |wₖ|² */
    bool with_gradient;
} un_ica_state;

/* The sums of the score-matching pass, in this order; all but the first two only with_gradient.
 *
 *     1                        |ψ|²/2
 *     n_filters                g′ₖ
 *     n_filters                gₖuₖ, where u = Wψ
 *     n_filters × n_components (|wₖ|² g″ₖ + g′ₖuₖ) z + gₖψ
 */
typedef struct un_ica_kernels {
    un_apply_fn *forward, *score;
    /* Adds c gₖ z for each filter, then c Gₖ. */
    unnorm_status (*backward)(const void *state, const un_tile *tile, const void *coefficients,
                              double *sum);
    un_add_fn *score_matching;
} un_ica_kernels;

UN_KERNEL_TABLE(un_ica_kernels);

#endif
