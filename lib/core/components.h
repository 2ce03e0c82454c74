/* The capability of a model whose rows each come from one of its components. */
#ifndef UN_CORE_COMPONENTS_H
#define UN_CORE_COMPONENTS_H

#include "core/model.h"

typedef struct un_component_ops {
    /* Each component's posterior probability, for the ICL. */
    un_bind_fn *responsibilities;
    /* Optional, so that a selection can start one fit from another. Gives `model`, which has no
     * arrays, parameters like those of the fitted `donor`, which is of the same kind. If the donor
     * has one component more or fewer, two are merged or one is split, and `variant` counts through
     * the choices from the most promising. Where there is no such start, `model` gets no arrays. */
    unnorm_status (*start_from)(unnorm_model *model, const unnorm_model *donor, int64_t variant);
    /* With start_from. Warns if `n_rows` are so few for this fit that it may be a chance pattern.
     */
    void (*check_rows)(const unnorm_model *model, double n_rows, un_warnings *warnings);
    int n_components; /* The index of that size. */
} un_component_ops;

#endif
