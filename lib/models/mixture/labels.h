/* What a fit does with the rows' known labels. */
#ifndef UN_MODELS_MIXTURE_LABELS_H
#define UN_MODELS_MIXTURE_LABELS_H

#include "models/mixture/fitting.h"

/* NULL if this process has no labels. */
static inline const int64_t *un_tile_labels(const un_dataset *dataset, const un_tile *tile) {
    const int64_t *labels = dataset->data->labels.values;
    return labels ? labels + (tile->first_row - dataset->rows_before) : NULL;
}

/* Fills n × n + 1 means over the rows, with r the responsibilities that the cells alone give. A row
 * labelled l adds rₖ to entry (l, k), and Σ rₖ², which is what the model expects of rₗ, to the
 * last. */
unnorm_status un_mixture_agreement(un_mixture_fit *fit, const unnorm_model *model, double *means);

/* Warns of labels that the fit contradicts, or that seem to count from 1. */
unnorm_status un_mixture_diagnose_labels(un_mixture_fit *fit, const unnorm_model *model,
                                         un_warnings *warnings);

#endif
