/* log Z by summing f over a product of its domains' rules, which are refined until two agree. */
#ifndef UN_INFERENCE_QUADRATURE_H
#define UN_INFERENCE_QUADRATURE_H

#include "core/model.h"

/* Whether to try. A model whose columns are all real is left to annealing, since a rule on the line
 * can miss a far mode and never know. */
bool un_may_integrate(const unnorm_model *model);

/* In the model's coordinates, for a space without given columns. It is NaN if the space is too
 * large or the sums do not converge. */
unnorm_status un_integrate(const unnorm_model *model, double *log_partition);

/* Points in the model's coordinates, such that Z = Σ exp(f + log_weight). */
typedef struct un_nodes {
    int64_t count;
    double *rows, *log_weights;
} un_nodes;

/* The nodes on which un_integrate would settle. There are none if it needs over `most_nodes`. */
unnorm_status un_find_nodes(const unnorm_model *model, int64_t most_nodes, un_arena *arena,
                            un_nodes *nodes);

/* For a space with given columns: each row's own log Z. The function fails where it finds none. */
unnorm_status un_bind_conditional_partition(const unnorm_model *model, un_arena *arena,
                                            un_row_function *function);

#endif
