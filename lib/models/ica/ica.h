/* What the files of the ICA models share. */
#ifndef UN_MODELS_ICA_ICA_H
#define UN_MODELS_ICA_ICA_H

#include "core/energy.h"
#include "core/input.h"
#include "core/likelihood.h"
#include "core/optimizer.h"
#include "models/potential.h"
#include "numeric/dispatch.h"

enum {
    ICA_N_FILTERS = UN_N_INPUT_SIZES
};

enum {
    ICA_POTENTIAL,
    ICA_INPUT,
    ICA_VARIANCE_KEPT /* In the square model only. */
};

enum {
    ICA_WHITENED_FILTERS = UN_N_INPUT_ARRAYS,
    ICA_GAINS, /* One number per filter: a square model's s, or an overcomplete model's α. */
    ICA_FILTERS,
    ICA_BASIS,
    ICA_LIGHT_TAILS, /* This and the rest are in the square model only. */
    ICA_SOURCE_VARIANCES,
    ICA_VARIANCE_SHARES
};

extern const un_kind un_ica, un_overcomplete_ica;
extern const un_energy_ops un_ica_energy, un_overcomplete_ica_energy;
extern const un_optimizer_hints un_ica_hints;
extern const un_optimizer_hints un_overcomplete_ica_hints;

extern const un_likelihood_ops un_ica_likelihood;

static inline bool un_ica_is_light(const unnorm_model *model, int64_t source) {
    return un_values(model, ICA_LIGHT_TAILS) && un_values(model, ICA_LIGHT_TAILS)[source] != 0;
}

/* ica.c: gives the absent arrays random or plain values. */
unnorm_status un_ica_fill_absent(unnorm_model *model, un_random *random);

/* variance.c: the square model's size, where a share of the variance gives it, and the variance
 * that each source explains. */
unnorm_status un_ica_resolve_share(unnorm_model *model);
unnorm_status un_ica_derive_variances(unnorm_model *model);

/* curvature.c: the hook of energy.h, for each model. */
unnorm_status un_ica_preconditioner(const unnorm_model *model, un_arena *arena,
                                    un_preconditioner *preconditioner);
unnorm_status un_overcomplete_ica_preconditioner(const unnorm_model *model, un_arena *arena,
                                                 un_preconditioner *preconditioner);

/* A heaviness, as tails.c defines it: about that of an excess kurtosis of 0.3. */
#define UN_CLEARLY_HEAVY 0.02

/* tails.c: log ∫ exp G of one source, and what that source adds to the likelihood's loss. They are
 * the same, except that a fit at unit scales would favour one density, so there the light one is
 * shifted until the two tie on a Gaussian source. */
double un_ica_log_partition(const unnorm_model *model, bool is_light);
double un_ica_loss_constant(const unnorm_model *model, bool is_light, un_likelihood_rules rules);

/* tails.c: the parts of a likelihood's start that read the rows, and the hooks of likelihood.h and
 * kind.h. */
unnorm_status un_ica_start_scales(unnorm_model *model, un_view *view, un_likelihood_rules rules);
unnorm_status un_ica_start_tails(unnorm_model *model, un_view *view, un_likelihood_rules rules);
unnorm_status un_ica_switch_tails(unnorm_model *model, un_training *training,
                                  un_likelihood_rules rules, bool *changed);
unnorm_status un_ica_diagnose_tails(const unnorm_model *model, un_training *training);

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
    const double *light_tails;   /* n_filters, or NULL */
    bool with_gradient;          /* For score matching. */
    un_detail detail;            /* For the likelihood. */
    bool with_losses;            /* For the tails. */
} un_ica_state;

unnorm_status un_ica_make_state(const unnorm_model *model, unnorm_precision precision,
                                un_arena *arena, un_ica_state *state);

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

/* The sums that tell a source's tails. */
enum {
    ICA_SQUARE,       /* y² */
    ICA_TANH_SLOPE,   /* tanh′ y */
    ICA_TANH_PRODUCT, /* y tanh y */
    ICA_LOSS,         /* −G(y), with_losses */
    ICA_N_TAIL_SUMS
};

typedef struct un_separation_kernels {
    un_add_fn *likelihood; /* As likelihood.h says, without the constant. */
    un_add_fn *tails;      /* Those sums, source by source. */
    un_add_fn *radial;   /* Reads only W, which may have fewer rows. Adds |y|⁴ and then yyᵀ. */
    un_add_fn *contrast; /* Reads only W. Adds g(y) zᵀ and then g′(y), for g = y/√(1 + y²). */
    un_add_fn *tanh_products; /* Reads only W. Adds tanh(y) yᵀ, then y², then tanh² y. */
} un_separation_kernels;

UN_KERNEL_TABLE(un_separation_kernels);

#endif
