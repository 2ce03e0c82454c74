/* What the files of the pooled model share. With y = Wz,  f = −Σₕ √(ε + Σⱼ Mₕⱼ yⱼ²). */
#ifndef UN_MODELS_POOLED_POOLED_H
#define UN_MODELS_POOLED_POOLED_H

#include "core/energy.h"
#include "core/input.h"
#include "core/likelihood.h"
#include "core/optimizer.h"
#include "models/pooled/sparse.h"
#include "numeric/dispatch.h"

enum {
    POOLED_N_FILTERS = UN_N_INPUT_SIZES,
    POOLED_N_POOLS,
    POOLED_SUBSPACE_SIZE, /* Known only in ISA. */
    POOLED_GRID_ROWS,     /* This and the rest are known only in topographic ICA. */
    POOLED_GRID_COLS,
    POOLED_NEIGHBORHOOD
};

enum {
    POOLED_EPSILON,
    POOLED_INPUT,
    POOLED_START_POOL_SIZE,
    POOLED_PRECISION_FLOOR
};

enum {
    POOLED_WHITENED_FILTERS = UN_N_INPUT_ARRAYS,
    POOLED_POOLING,
    POOLED_FILTERS,
    POOLED_BASIS
};

typedef enum un_layout {
    UN_SUBSPACES,
    UN_TORUS,
    UN_ANY_POOLING
} un_layout;

extern const un_kind un_pooled;
extern const un_energy_ops un_pooled_energy;
extern const un_optimizer_hints un_pooled_hints;
extern const un_likelihood_ops un_pooled_likelihood;

static inline un_layout un_layout_of(const unnorm_model *model) {
    if (model->sizes[POOLED_SUBSPACE_SIZE])
        return UN_SUBSPACES;
    return model->sizes[POOLED_NEIGHBORHOOD] ? UN_TORUS : UN_ANY_POOLING;
}

/* layout.c: the sizes and the pooling that a layout implies, and whether log Z at W = I has a
 * formula. */
unnorm_status un_pooled_resolve_sizes(unnorm_model *model);
unnorm_status un_pooled_lay_out(unnorm_model *model);
bool un_pooled_log_partition(const unnorm_model *model, double *log_partition);

/* energy.c: the mean of each uₕ over white rows, Σⱼ Mₕⱼ |wⱼ|². */
void un_pooled_mean_inputs(const unnorm_model *model, double *means);

/* start.c, order.c, barrier.c and discrete_moves.c: the hooks of kind.h and energy.h. */
unnorm_status un_pooled_start(unnorm_model *model, un_training *training, double default_epsilon);
unnorm_status un_pooled_canonicalize(unnorm_model *model);
unnorm_status un_pooled_barrier(const unnorm_model *model, double *penalty, double *gradient);
unnorm_status un_pooled_propose_move(unnorm_model *model, un_training *training, bool converged,
                                     bool *changed);

/* discrete_moves.c: swaps filters between pools, unless the caller gave them or holds them. */
unnorm_status un_pooled_regroup(unnorm_model *model, un_view *view, bool *changed);

/* arrange.c: the k × k correlations between the magnitudes of the filters' responses. */
unnorm_status un_pooled_dependence(const unnorm_model *model, un_view *view, double *dependence);

/* Reorders the filters so that those which depend on each other share pools. Given `random`, it
 * searches afresh; given NULL, it makes only the swaps that improve the present order. */
unnorm_status un_pooled_arrange(unnorm_model *model, un_view *view, un_random *random,
                                bool *changed);

/* The model in a kernel's precision. */
typedef struct un_pooled_state {
    int64_t n_filters, n_components;
    double epsilon;
    un_sparse pools;     /* M, a row for each pool. */
    const void *weights; /* The values of `pools`. */
    const void *w;       /* n_filters × n_components */
    const void *w_t;     /* Wᵀ, for the score. */
    const void *gram;    /* G = WWᵀ, for score matching. */
    bool with_gradient;
    bool learns_pooling; /* Derivatives in M are wanted. They are given where M is not zero. */
    un_detail detail;    /* For the likelihood. */
} un_pooled_state;

unnorm_status un_pooled_make_state(const unnorm_model *model, unnorm_precision precision,
                                   un_arena *arena, un_pooled_state *state);

/* The products xxᵀ within a pool are formed this many rows at a time. */
enum {
    POOLED_STRIP = 4
};

typedef struct un_pooled_kernels {
    un_apply_fn *forward, *score;
    unnorm_status (*backward)(const void *state, const un_tile *tile, const void *coefficients,
                              double *sum);
    /* Adds J; then, with_gradient, its derivatives in W through y alone, in G (doubled, and right
     * only in the lower triangle), and in the non-zeros of M. */
    un_add_fn *score_matching;
    /* As likelihood.h says, without the constant. Curvatures are followed by each filter's
     * yⱼ² Σₕ Mₕⱼ² rₕ³. */
    un_add_fn *likelihood;
    /* Reads only W. Adds |y| |y|ᵀ and then |y|. */
    un_add_fn *magnitudes;
} un_pooled_kernels;

UN_KERNEL_TABLE(un_pooled_kernels);

#endif
