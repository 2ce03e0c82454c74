/* The features of a row from which the Stein kernel follows; see space/stein.h. */
#ifndef UN_STEIN_FEATURES_H
#define UN_STEIN_FEATURES_H

#include "core/model.h"
#include "stein/whiten.h"

typedef struct un_stein_features {
    un_stein_kernel kernel;
    un_row_function function; /* Of rows in the data's coordinates, in double. */
    bool whitened;
} un_stein_features;

/* Standardises or whitens by the validated rows, at the cost of a pass or two. The result points
 * into the model and `arena`. */
unnorm_status un_stein_bind_features(const unnorm_model *model, un_dataset *dataset,
                                     un_whiten_rule rule, un_arena *arena,
                                     un_stein_features *features);

/* For a tile function that goes on from the features. They are left at the start of its scratch. */
un_needs un_stein_needs(const un_stein_features *features, double n_pairs);
unnorm_status un_stein_features_of(const un_stein_features *features, const un_tile *tile);

/* Roughly, for one value of the kernel. */
static inline double un_stein_flops_per_pair(const un_stein_features *features) {
    return 30 + (double)features->kernel.n_features;
}

#endif
