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

typedef struct un_kind {
    const char *name;
    const char *const *sizes;
    const un_option_spec *options; /* May be NULL. */
    const un_array_spec *arrays;

    /* NULL, or says whether this model whitens its input; its tables then open as input.h shows. */
    bool (*whitens)(const unnorm_model *model);
    /* Optional, for a kind that does not whiten but shifts and scales its columns: the first fits
     * the arrays that the second points into, unless they are present. */
    unnorm_status (*fit_map)(unnorm_model *model, un_dataset *dataset);
    un_map (*map)(const unnorm_model *model);
    /* Optional. Narrows each column's domain, in the data's coordinates, from the whole line. */
    void (*domains)(const unnorm_model *model, un_domain *domains);
    bool takes_missing;
    bool double_only;
    bool interior_only; /* The energy is a density only away from the borders of a row. */

    /* Optional. Checks the known sizes against each other and fills in those that follow. */
    unnorm_status (*resolve_sizes)(unnorm_model *model);
    /* Optional. Checks the arrays against each other, rebuilds what derives from them, and sets an
     * exact log Z. Any array may be absent. */
    unnorm_status (*derive)(unnorm_model *model);
    /* Optional. Fixes the remaining sizes and gives values to every absent array. */
    unnorm_status (*initialize)(unnorm_model *model, un_training *training);
    /* Optional, for a model that is fitted in stages: how many follow the one that it is at, and
     * the step to the next, which leaves it complete. */
    int64_t (*stages_to_come)(const unnorm_model *model);
    unnorm_status (*grow)(unnorm_model *model, un_training *training);
    /* Optional. After a fit by any method, warns of what the rows show to be wrong with it. */
    unnorm_status (*diagnose)(const unnorm_model *model, un_training *training);
    /* Optional. After a fit from the default start, gives components a fixed order and sign. */
    unnorm_status (*canonicalize)(unnorm_model *model);

    /* Capabilities; each may be NULL. */
    bool plug_in; /* Initialising is the whole fit. */
    un_bind_fn *transform, *inverse_transform, *impute;
    un_bind_fn *log_density; /* Normalised, in the data's coordinates, for a kind with no energy. */
    /* Exact draws, in the data's coordinates; UNNORM_ERROR_UNSUPPORTED if this model has none. */
    unnorm_status (*sample)(const unnorm_model *model, un_random *random, int64_t n_rows,
                            double *rows);
    /* The score-matching loss in the data's coordinates, where column j has the weight
     * h = min(distance to the nearer of ends[j], spreads[j])². */
    unnorm_status (*hyvarinen_score)(const unnorm_model *model, un_view *view,
                                     const un_domain *ends, const double *spreads, double *loss);
    const struct un_energy_ops *energy;
    const struct un_quadratic_ops *quadratic;
    const struct un_em_ops *em;
    const struct un_likelihood_ops *likelihood;
} un_kind;

#endif
