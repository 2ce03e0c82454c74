/* Known labels. A row labelled k adds log πₖ fₖ(x) to the likelihood, in place of log p(x). */
#include "models/mixture/mixture.h"

void un_mixture_bind_labels(const un_dataset *dataset, un_mixture_state *state) {
    state->labels = dataset->data->labels.values;
    state->rows_before = dataset->rows_before;
}

static unnorm_status count_labels(const unnorm_model *model, const un_dataset *dataset,
                                  double *count) {
    const un_row_codes *labels = &dataset->data->labels;
    const int64_t n = model->sizes[MIXTURE_N_COMPONENTS];
    const int64_t most = un_mixture_has_outliers(model) ? n : n - 1;
    const double *weights = un_values(model, MIXTURE_WEIGHTS);
    for (int64_t i = 0; labels->values && i < labels->length; i++) {
        const int64_t label = labels->values[i];
        if (label < -1 || label > most)
            return UN_FAIL(UNNORM_ERROR_DATA,
                           "row %" PRId64 " has the label %" PRId64 ", but n_components is %" PRId64
                           "; a label must be from 0 to %" PRId64 "%s, or -1 if it is unknown",
                           dataset->rows_before + i, label, n, n - 1,
                           most == n ? ", or n_components for an outlier" : "");
        const double *weight = label == n ? un_values(model, MIXTURE_OUTLIER_WEIGHT) : weights;
        if (label >= 0 && weight && weight[label % n] == 0)
            return UN_FAIL(UNNORM_ERROR_DATA,
                           "row %" PRId64 " has the label %" PRId64
                           ", but that component's weight is 0; give it some weight",
                           dataset->rows_before + i, label);
        *count += label >= 0;
    }
    return UNNORM_OK;
}

unnorm_status un_mixture_check_labels(const unnorm_model *model, un_dataset *dataset, bool *any) {
    double count = 0;
    UN_TRY(un_comm_sum(&dataset->comm, count_labels(model, dataset, &count), &count, 1));
    *any = count > 0;
    return UNNORM_OK;
}
