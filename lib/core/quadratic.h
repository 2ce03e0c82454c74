/* The capability of a model whose score-matching loss is quadratic in its one array of parameters:
 *
 *     J = constant + Σⱼ (θⱼᵀ Gⱼ θⱼ / 2 − qⱼ·θⱼ)
 *
 * Block j reads the few parameters θⱼ, one in each of its slots. Blocks may share parameters. */
#ifndef UN_CORE_QUADRATIC_H
#define UN_CORE_QUADRATIC_H

#include "core/model.h"
#include "space/domain.h"
#include "stats/groups.h"

enum {
    UN_MOST_COVARIANCE_SIDE = 2000 /* A covariance of so many parameters takes 32 MB. */
};

/* A mean loss at a model's p parameters, with its gradient, its Hessian A, and the covariance B of
 * one row's gradient (see stats/row_covariance.h). Both matrices are whole. */
typedef struct un_information {
    int64_t p;
    double loss, *gradient, *hessian, *covariance;
    un_groups *groups; /* NULL for independent rows. */
} un_information;

typedef struct un_quadratic {
    int64_t n_parameters, n_blocks, side;
    const int32_t *parameters; /* n_blocks × side: the parameter in each slot. */
    int64_t n_grams;           /* n_blocks, or 1 if all blocks have the same G. */
    double *grams;             /* n_grams × side × side */
    double *linear;            /* n_blocks × side */
    double constant;
    /* In a pairwise form a parameter is in one block or two, and then is an edge between them. Each
     * block's last n_intercepts parameters are its alone, and no part of the matrix K. */
    int64_t n_intercepts;
    /* A dense form is one block, whose intercepts are all its parameters but the edges. Its columns
     * are not standardised, so penalties follow the diagonal of G. For any other form, 0 and NULL.
     */
    int64_t n_columns;
    const int32_t *edges; /* n_parameters × 2: the columns that each joins, or −1. */
} un_quadratic;

static inline bool un_is_dense(const un_quadratic *form) {
    return form->edges != NULL;
}

/* Of the graph of a pairwise form. */
static inline int64_t un_n_nodes(const un_quadratic *form) {
    return un_is_dense(form) ? form->n_columns : form->n_blocks;
}

static inline double *un_gram(const un_quadratic *form, int64_t block) {
    return form->grams + (block % form->n_grams) * form->side * form->side;
}

/* What a path of l1 penalties found. */
typedef struct un_path {
    int64_t length, chosen;
    double *penalties, *ebic, *n_edges; /* length */
    double *entry_penalties;            /* n_nodes × n_nodes */
} un_path;

typedef struct un_name {
    char text[256];
} un_name;

typedef struct un_quadratic_ops {
    int array; /* θ */
    /* The form lives in `arena`. */
    unnorm_status (*form)(const unnorm_model *model, un_view *view, un_arena *arena,
                          un_quadratic *form);
    bool (*is_pairwise)(const unnorm_model *model);
    /* That of the loss; it has the power 0 in coordinates that need none. */
    un_boundary_weight (*weight)(const unnorm_model *model);
    /* The statistic that a parameter multiplies, for messages. */
    un_name (*name)(const unnorm_model *model, int64_t parameter);
    /* The covariance over rows of one row's ∇J, at the model's θ. `groups` may be NULL. */
    unnorm_status (*gradient_covariance)(const unnorm_model *model, un_view *view,
                                         un_groups *groups, double *covariance);
    /* Keeps the standard errors and the covariance, from that of θ, which it overwrites. A
     * variance of NaN marks one that is unknown. */
    unnorm_status (*keep_errors)(unnorm_model *model, double *covariance);
    /* Finds and keeps them without Γ, for θ at the minimum of J, if this model has a way. */
    unnorm_status (*find_errors)(unnorm_model *model, un_view *view, bool *found);
    unnorm_status (*keep_path)(unnorm_model *model, const un_path *path);
} un_quadratic_ops;

#endif
