/* A kind of model: tables that name its sizes, options and arrays, and the capabilities it offers.
 * Getting, setting, fixing, cloning and saving are written once, over these tables. Each table ends
 * with an entry that has no name. */
#ifndef UN_CORE_KIND_H
#define UN_CORE_KIND_H

#include <unnorm/model.h>

#include "data/operations.h"

enum {
    UN_MAX_SIZES = 16,
    UN_MAX_OPTIONS = 16,
    UN_MAX_ARRAYS = 32,
    UN_MAX_DIMS = 3
};

/* Every kind's first size. */
enum {
    UN_N_FEATURES
};

typedef struct un_option_spec {
    const char *name;
    const char *const *choices;  /* Ends with NULL; the first is the default. NULL for a number. */
    double initial, least, most; /* For a number. */
    bool structural;             /* It cannot change once the model holds arrays. */
    bool after_fit;              /* A fit ignores it, so a change keeps the fit's results. */
} un_option_spec;

/* For an option, of a model or an estimator, that was set but cannot bear on this fit. */
void un_warn_unused(un_warnings *warnings, const char *option, const char *reason);

typedef enum un_role {
    UN_STATISTIC, /* Set by a fit, but not by its optimiser. */
    UN_PARAMETER, /* What the optimiser moves; gradients list these in the table's order. */
    UN_RESULT,    /* Describes a fit, as standard errors do: optional, saved, and dropped by any
                     change. */
    UN_DERIVED,   /* Rebuilt from the others; never set or saved. */
    UN_ALIAS      /* Rebuilt from its original, which setting or fixing it stands for. */
} un_role;

typedef enum un_constraint {
    UN_FREE,
    UN_POSITIVE,
    UN_NON_NEGATIVE,
    UN_BOUNDED,  /* Each entry lies strictly within its row of a length × 2 array of bounds. */
    UN_EXTENDED, /* May be infinite, as a bound may. */
    UN_UNIT_ROWS /* Kept by a fit; the caller may set rows of any length but zero. */
} un_constraint;

typedef struct un_array_spec {
    const char *name;
    un_role role;
    int n_dims;
    int dims[UN_MAX_DIMS]; /* Indices of sizes. */
    un_constraint constraint;
    int original;  /* For an alias; for a bounded array, its bounds. */
    bool optional; /* A model is complete without it for as long as one of its sizes is unknown. */
} un_array_spec;

/* What a model is given to work with during a fit. */
typedef struct un_training {
    un_view *view; /* The rows, in the model's coordinates. */
    un_random random;
    un_warnings *warnings;
    int64_t batch_size;     /* For a model that takes its own minibatches under EM; 0 for none. */
    int64_t max_iterations; /* Under EM, so that a start can keep its own work in proportion. */
} un_training;

/* Says how to compute something of each row: the map that the rows go through first, and the
 * function. The function's state lives in `arena`, or in the model. */
typedef unnorm_status un_bind_fn(const unnorm_model *model, unnorm_precision precision,
                                 un_arena *arena, un_map *map, un_row_function *function);

/* For a kind that does not whiten, but shifts and scales its columns. */
typedef struct un_scaling_ops {
    /* Fits the arrays that `map` points into, unless they are present. */
    unnorm_status (*fit)(unnorm_model *model, un_dataset *dataset);
    un_map (*map)(const unnorm_model *model);
} un_scaling_ops;

/* For a model that is fitted in stages. Only the layered model is, but every method must run its
 * stages alike, so the loop over them cannot be the model's own. */
typedef struct un_stage_ops {
    int64_t (*n_to_come)(const unnorm_model *model);
    /* The step to the next stage, which leaves the model complete. */
    unnorm_status (*grow)(unnorm_model *model, un_training *training);
} un_stage_ops;

/* Everything after the arrays is optional. */
typedef struct un_kind {
    const char *name;
    const char *const *sizes;
    const un_option_spec *options; /* May be NULL. */
    const un_array_spec *arrays;

    /* What the model reads. If it may whiten its input, its tables open as input.h shows. */
    bool (*whitens)(const unnorm_model *model);
    const un_scaling_ops *scaling;
    const struct un_space_ops *space;
    bool (*reads_only_moments)(const unnorm_model *model); /* The mean and covariance. */
    bool takes_missing;
    bool takes_labels; /* A fit uses the rows' known components. */
    bool double_only;

    /* Checks the known sizes against each other and fills in those that follow. */
    unnorm_status (*resolve_sizes)(unnorm_model *model);
    /* Checks the arrays against each other, rebuilds what derives from them, and sets an exact
     * log Z. Any array may be absent. */
    unnorm_status (*derive)(unnorm_model *model);
    /* Fixes the remaining sizes and gives values to every absent array. */
    unnorm_status (*initialize)(unnorm_model *model, un_training *training);
    /* After a fit by any method, warns of what the rows show to be wrong with it. */
    unnorm_status (*diagnose)(const unnorm_model *model, un_training *training);
    /* After a fit from the default start, gives components a fixed order and sign. */
    unnorm_status (*canonicalize)(unnorm_model *model);

    /* What a fitted model computes. */
    un_bind_fn *transform, *inverse_transform, *impute;
    /* Optional. The transform's number of outputs, where binding it to find that is costly. */
    int64_t (*transform_width)(const unnorm_model *model);
    un_bind_fn *log_density; /* Normalised, in the data's coordinates, for a kind with no energy. */
    un_bind_fn *score;       /* Likewise, its gradient in the row. */
    /* Exact draws, in the data's coordinates; UNNORM_ERROR_UNSUPPORTED if this model has none. */
    unnorm_status (*sample)(const unnorm_model *model, un_random *random, int64_t n_rows,
                            double *rows);

    /* What estimators use. */
    bool plug_in; /* Initialising is the whole fit. */
    const un_stage_ops *stages;
    const struct un_energy_ops *energy;
    const struct un_optimizer_hints *optimizer; /* Needed with an energy. */
    /* These two serve one kind, the exponential family, but through it a dozen models. Which of
     * them has a graph depends on an option, so that one is asked for, and may be NULL. */
    const struct un_quadratic_ops *quadratic;
    const struct un_graph_ops *(*graph)(const unnorm_model *model);
    const struct un_em_ops *em;
    const struct un_likelihood_ops *likelihood;

    const struct un_image_prior_ops *image_prior; /* What restores images. */
} un_kind;

/* For a predicate of the table above that holds for the whole kind. */
static inline bool un_always(const unnorm_model *model) {
    (void)model;
    return true;
}

#endif
