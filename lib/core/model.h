/* The model handle. */
#ifndef UN_CORE_MODEL_H
#define UN_CORE_MODEL_H

#include <unnorm/custom_energy.h>
#include <unnorm/exponential_family.h>

#include "core/fitted_rows.h"
#include "core/kind.h"

typedef struct un_array {
    double *values; /* NULL while absent. */
    int64_t shape[UN_MAX_DIMS];
    bool given; /* Set by the caller since the last fit. */
    bool fixed;
} un_array;

typedef enum un_partition_origin {
    UN_PARTITION_UNKNOWN = 0,
    UN_PARTITION_EXACT = 1,
    UN_PARTITION_NCE = 2,
    UN_PARTITION_ANNEALED = 3
} un_partition_origin;

typedef struct un_energy_callbacks {
    unnorm_energy_fn log_density, gradient, score;
    void *user;
    bool thread_safe;
    unnorm_weighted_gradient_fn weighted_gradient;
    unnorm_score_matching_fn score_matching;
} un_energy_callbacks;

/* The caller's functions, in the two forms that they can take. They are cloned, and never saved. */
typedef struct un_callbacks {
    un_energy_callbacks energy;
    unnorm_statistics statistics;
} un_callbacks;

struct unnorm_model {
    const un_kind *kind;
    int64_t requested[UN_MAX_SIZES]; /* 0 for automatic. */
    int64_t sizes[UN_MAX_SIZES];     /* 0 while unknown. */
    double options[UN_MAX_OPTIONS];  /* A choice is held as its index. */
    bool chosen[UN_MAX_OPTIONS];     /* Whether the caller, or a file, has set each number. */
    /* What the model's file lacked. While at its default it is left out of the next file too, so
     * that an older release's file is copied byte for byte. */
    bool omitted_sizes[UN_MAX_SIZES], omitted_options[UN_MAX_OPTIONS];
    un_array arrays[UN_MAX_ARRAYS];
    double log_partition;       /* In the model's own coordinates. */
    double log_partition_error; /* The standard error of an estimate; NaN if that is unknown. */
    un_partition_origin partition_origin;
    char *text;
    un_fitted_rows fitted_rows;
    /* What a fit leaves for unnorm_partial_fit to carry on from (see online.h), or NULL. */
    double *history;
    int64_t history_length;
    un_callbacks callbacks;
};

/* `requested` has one entry for each of the kind's sizes. */
unnorm_status un_model_create(const un_kind *kind, const int64_t *requested, unnorm_model **model);

/* A change that may fail is made to a clone, which this then moves into `model` if `status` is OK.
 * It frees the clone, and returns `status`. */
unnorm_status un_model_commit(unnorm_model *model, unnorm_model *clone, unnorm_status status);

/* Brings sizes, derived arrays and an exact log Z up to date after any change. */
unnorm_status un_model_refresh(unnorm_model *model);

/* Drops what earlier fits left, keeping the arrays that are given or fixed. */
unnorm_status un_model_forget_fit(unnorm_model *model);

/* Drops the arrays that describe the last fit, and an estimate of log Z. */
void un_model_forget_results(unnorm_model *model);

/* The name of a statistic or parameter that is absent, or NULL if the model is complete. */
const char *un_model_missing(const unnorm_model *model);

/* These fail unless the model is complete, and unless `data` has a column for each feature. */
unnorm_status un_model_check_ready(const unnorm_model *model);
unnorm_status un_model_check_columns(const unnorm_model *model, const unnorm_data *data);

static inline bool un_reads_only_moments(const unnorm_model *model) {
    return model->kind->reads_only_moments && model->kind->reads_only_moments(model);
}

/* Fails if `data` are known only by their mean and covariance, and the model needs more. */
unnorm_status un_check_moments_suffice(const unnorm_model *model, const unnorm_data *data);

/* Opens `data` under the model's rules for cells, after checking its columns. */
unnorm_status un_model_open(const unnorm_model *model, const unnorm_data *data, un_arena *arena,
                            un_dataset *dataset);

/* The precision that a model computes in, when that one is asked for. */
static inline unnorm_precision un_precision_for(const unnorm_model *model, unnorm_precision asked) {
    return model->kind->double_only ? UNNORM_DOUBLE : asked;
}

/* Computes something of each row for a complete model, in the precision of the output. */
unnorm_status un_model_apply(const unnorm_model *model, un_bind_fn *bind, const unnorm_data *data,
                             un_output output);

/* Fails unless `model` is of this kind. */
unnorm_status un_model_check_kind(const unnorm_model *model, const un_kind *kind);

/* Records that a size has this value, or fails if it has another already. */
unnorm_status un_set_size(unnorm_model *model, int size, int64_t value);

static inline double *un_values(const unnorm_model *model, int array) {
    return model->arrays[array].values;
}

static inline int un_choice(const unnorm_model *model, int option) {
    return (int)model->options[option];
}

/* The length that the model's sizes give an array; 0 while one of them is unknown. */
int64_t un_length(const unnorm_model *model, int array);

/* Makes an array present and all zero. Its sizes must be known. */
unnorm_status un_make_array(unnorm_model *model, int array);

void un_drop_array(unnorm_model *model, int array);

/* Whether the array, or an alias of it, is held fixed. */
bool un_is_fixed(const unnorm_model *model, int array);

/* Checks the values of an array that came from outside. */
unnorm_status un_check_array(const unnorm_model *model, int array);

/* Look-ups by name. Each fails with a message that lists the names there are. */
unnorm_status un_find_size(const un_kind *kind, const char *name, int *size);
unnorm_status un_find_option(const un_kind *kind, const char *name, int *option);
unnorm_status un_find_array(const un_kind *kind, const char *name, int *array);

#endif
