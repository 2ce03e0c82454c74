/* Known labels. A row labelled k adds log πₖ fₖ(x) to the likelihood, in place of log p(x). */
#include "models/mixture/labels.h"

#include <math.h>

/* The labelled rows may fit their components less well than the model expects by this share of
 * them, and by three standard errors. One row's deviation is about 1/4 at most. */
static const double MOST_SHORTFALL = 0.1, THREE_DEVIATIONS = 0.75;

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
                           "row %" PRId64 " has the label %" PRId64
                           ", counting from 0, but n_components is %" PRId64 "; %s",
                           dataset->rows_before + i, label, n,
                           label < 0 ? "-1 marks a label that is unknown"
                                     : "each class needs a component");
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

typedef struct agreement {
    const un_dataset *dataset;
    un_mixture_state mixture;
} agreement;

static unnorm_status add_agreement(const void *state, const un_tile *tile, double *sum) {
    const agreement *a = state;
    const int64_t n = a->mixture.layout.n_components, *labels = un_tile_labels(a->dataset, tile);
    if (!labels)
        return UNNORM_OK;
    const double *weights = tile->weights;
    double *responsibilities = tile->scratch;
    un_tile rest = *tile;
    rest.scratch = responsibilities + a->mixture.n_terms * tile->lanes;
    UN_TRY(un_mixture_kernels_for(UNNORM_DOUBLE)
               ->responsibilities(&a->mixture, &rest, responsibilities));
    for (int64_t i = 0; i < tile->n_rows; i++)
        for (int64_t k = 0; labels[i] >= 0 && labels[i] < n && k < n; k++) {
            const double r = responsibilities[k * tile->lanes + i]; /* Times the row's weight. */
            sum[labels[i] * n + k] += r;
            sum[n * n] += r > 0 ? r / weights[i] * r : 0;
        }
    return UNNORM_OK;
}

unnorm_status un_mixture_agreement(un_mixture_fit *fit, const unnorm_model *model, double *means) {
    const int64_t n = fit->layout.n_components;
    UN_ARENA(arena);
    agreement a = {.dataset = fit->centred.dataset};
    UN_TRY(fit->component->prepare(fit, model));
    UN_TRY(un_mixture_bind(model, &fit->factors, fit->medians, UNNORM_DOUBLE, false, &arena,
                           &a.mixture));
    un_summand summand = {add_agreement, &a, n * n + 1, un_mixture_needs(&a.mixture)};
    summand.needs.panels += a.mixture.n_terms;
    return un_sum_rows(&fit->centred, &summand, means);
}

static unnorm_status diagnose_agreement(un_mixture_fit *fit, const unnorm_model *model,
                                        un_warnings *warnings) {
    const int64_t n = fit->layout.n_components;
    UN_ARENA(arena);
    double *means = un_vector(&arena, n * n + 1), labelled = 0, agreeing = 0;
    UN_TRY(arena.status);
    UN_TRY(un_mixture_agreement(fit, model, means));
    for (int64_t at = 0; at < n * n; at++) {
        labelled += means[at];
        agreeing += at % (n + 1) == 0 ? means[at] : 0;
    }
    const double n_rows = labelled * un_sample_size(fit->centred.dataset, UN_FOR_DIAGNOSIS);
    if (labelled > 0 &&
        (means[n * n] - agreeing) / labelled > MOST_SHORTFALL + THREE_DEVIATIONS / sqrt(n_rows))
        un_warn(
            warnings, UNNORM_WARNING_MISMATCH,
            "the fit puts %.0f%% of the labelled rows in other components than their own, so "
            "its clusters are not the classes; check the labels and any start, give the labelled "
            "rows more weight, or try another covariance shape",
            100 * (1 - agreeing / labelled));
    return UNNORM_OK;
}

unnorm_status un_mixture_diagnose_labels(un_mixture_fit *fit, const unnorm_model *model,
                                         un_warnings *warnings) {
    un_dataset *dataset = fit->centred.dataset;
    const un_row_codes *labels = &dataset->data->labels;
    const int64_t n = fit->layout.n_components;
    UN_ARENA(arena);
    double *counts = un_vector(&arena, n + 1);
    UN_TRY(arena.status);
    for (int64_t i = 0; labels->values && i < labels->length; i++)
        if (labels->values[i] >= 0)
            counts[labels->values[i]]++;
    UN_TRY(un_comm_sum(&dataset->comm, UNNORM_OK, counts, n + 1));
    bool counts_from_one = n > 1 && counts[0] == 0;
    double n_labelled = counts[0];
    for (int64_t k = 1; k <= n; k++) {
        counts_from_one &= counts[k] > 0;
        n_labelled += counts[k];
    }
    if (counts_from_one)
        un_warn(warnings, UNNORM_WARNING_MISMATCH,
                "every label but the first component's is in use, and the last marks outliers; if "
                "it is meant for a class, subtract 1 from the labels");
    if (n_labelled >= (double)dataset->n_rows)
        return UNNORM_OK;
    const unnorm_status status = diagnose_agreement(fit, model, warnings);
    return status == UNNORM_CANCELLED ? UNNORM_OK : status; /* The fit is worth keeping. */
}
