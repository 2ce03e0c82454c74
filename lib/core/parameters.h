/* A model's parameters as one vector, without constraints, for an optimiser.
 *
 * The parameter vector joins all the parameter arrays, and is what models give gradients in. The
 * free vector leaves out the arrays that are fixed, holds a positive p as log p, a non-negative p
 * as a root, and a bounded p as a logarithm or logit of its distances to the bounds, and holds a
 * unit row w as any v with w = v/|v|. Of a quadratic form's parameters it also leaves out the
 * single ones that are held; any other model gives those no gradient. */
#ifndef UN_CORE_PARAMETERS_H
#define UN_CORE_PARAMETERS_H

#include "core/model.h"

/* Whether the optimiser may move a parameter array: neither the caller nor the model holds it. */
bool un_is_free(const unnorm_model *model, int array);

bool un_has_fixed_array(const unnorm_model *model);

/* The single entries of the parameter vector that a model lists in an array "held". For a quadratic
 * form they are in rising order. */
typedef struct un_held {
    int64_t count;
    const double *indices;
} un_held;

un_held un_held_of(const unnorm_model *model);
bool un_is_held(un_held held, int64_t k);

static inline int64_t un_held_index(un_held held, int64_t i) {
    return (int64_t)held.indices[i];
}

/* Counts the entries of the parameter vector that a fit moves, and lists them unless `places` is
 * NULL. */
int64_t un_list_moved(const unnorm_model *model, int64_t *places);

int64_t un_n_parameters(const unnorm_model *model);
int64_t un_free_length(const unnorm_model *model);

void un_pack(const unnorm_model *model, double *free_vector);

/* Writes the parameter arrays. What derives from them is stale until the next refresh. */
void un_unpack(unnorm_model *model, const double *free_vector);

/* The chain rule, for a model that was just unpacked from `free_vector`. */
void un_free_gradient(const unnorm_model *model, const double *free_vector,
                      const double *constrained_gradient, double *free_gradient);

/* Where an array starts in the free vector, or −1 if it is fixed. */
int64_t un_free_offset(const unnorm_model *model, int array);

#endif
