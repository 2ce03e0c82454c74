/* The capability of a pairwise model of discrete columns, each with q features φ of its state:
 *
 *     f = Σⱼ hⱼ·φ(xⱼ) + Σⱼ<ₖ φ(xⱼ)ᵀ Jⱼₖ φ(xₖ)
 *
 * Its one array of parameters holds the fields h, and then the q × q couplings J of each pair. */
#ifndef UN_CORE_GRAPH_H
#define UN_CORE_GRAPH_H

#include "core/quadratic.h"

/* The penalty (fields · |h|² + 2 couplings · Σⱼ<ₖ |Jⱼₖ|²) / 2. Each Jⱼₖ is in two conditionals. */
typedef struct un_ridge {
    double fields, couplings;
} un_ridge;

/* The doubles are d × q. */
typedef struct un_marginals {
    double *means, *variances; /* Of the features. */
    double *fields;            /* Those of independent columns. */
    int64_t *n_seen;           /* For each column, how many states occur. */
} un_marginals;

typedef struct un_graph_ops {
    int array;
    int64_t (*n_features)(const unnorm_model *model); /* q */
    /* Gives a view of the rows in the tiles that `pseudo_likelihood` is fastest on: in double
     * precision, or else in single if that is `enough` and faster. */
    un_view (*view)(un_dataset *dataset, unnorm_precision enough);
    unnorm_status (*marginals)(const unnorm_model *model, un_view *view, const un_marginals *found);
    /* Writes −E Σⱼ log p(xⱼ | the rest), and then its gradient. With `edges_only`, the entries
     * for couplings that are zero are finite but unspecified. */
    unnorm_status (*pseudo_likelihood)(const unnorm_model *model, un_view *view,
                                       const double *fields, const double *couplings,
                                       bool edges_only, double *result);
    /* Optional. Of the parameters that give the model's distribution, moves to a standard choice:
     * in the fields, and unless a penalty has already decided them, in the couplings. */
    void (*fix_gauge)(const unnorm_model *model, bool couplings_too, double *theta);
    /* Fills in the gradient, A and B of that loss plus the ridge. A also bends along any gauge. */
    unnorm_status (*information)(const unnorm_model *model, un_dataset *dataset, un_ridge ridge,
                                 const un_information *found);
    unnorm_status (*keep_path)(unnorm_model *model, const un_path *path);
} un_graph_ops;

static inline int64_t un_n_pairs(int64_t d) {
    return d * (d - 1) / 2;
}

/* The place of j < k among the pairs. */
static inline int64_t un_pair_index(int64_t d, int64_t j, int64_t k) {
    return j * (2 * d - j - 1) / 2 + k - j - 1;
}

#endif
