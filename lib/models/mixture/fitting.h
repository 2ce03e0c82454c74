/* What the files that fit a mixture share. */
#ifndef UN_MODELS_MIXTURE_FITTING_H
#define UN_MODELS_MIXTURE_FITTING_H

#include "data/mixed_precision.h"
#include "models/mixture/mixture.h"
#include "stats/coreset.h"

typedef struct un_mixture_fit {
    const struct un_mixture_component *component;
    un_mixture_layout layout;
    /* One for each column. */
    const double *variances; /* Their mean stands in for a constant column's. */
    const double *medians;   /* Rows are taken about these, which no wild cell can move. */
    const double *spreads;   /* See stats/spreads.h. */
    const double *floors;    /* The least variance. */
    int64_t n_starts;        /* So far. */
    bool own_order;          /* The caller gave no array, so the components may be sorted. */
    bool has_labels;         /* Some row's component is known. */
    bool is_searching;       /* For a start: labels are ignored, and ε and ν are held. */
    un_view centred;         /* All the rows, less the medians, in double. */
    un_mixed_precision rows; /* The same. A fit that is asked for float warms up in it. */
    double last_objective;
    double live_terms; /* MIXTURE_LIVE_TERMS of the latest pass. */
    un_mixture_factors factors;
    double *shifts;            /* The M-step's change in the means, and ... */
    double *next_covariances;  /* ... its covariances. */
    double *work, *floor_work; /* Each of 2 covariances and 3 rows. */
} un_mixture_fit;

/* A family of components: what EM needs to know of it. The weights are not its concern. Its
 * statistics open with the sums up to MIXTURE_COUNTS, and the counts. */
typedef struct un_mixture_component {
    const un_kind *kind; /* The mixture of such components. */
    int64_t (*count_statistics)(const un_mixture_layout *layout);
    int64_t (*count_parameters)(const unnorm_model *model);
    /* Works out in `fit` what the next four read of the present parameters. */
    unnorm_status (*prepare)(const un_mixture_fit *fit, const unnorm_model *model);
    bool (*suits_float)(const un_mixture_fit *fit, const unnorm_model *model);
    /* Unless `with_moments`, it stops short of the counts. */
    unnorm_status (*expect)(un_mixture_fit *fit, const unnorm_model *model, un_view *view,
                            bool with_moments, double *statistics);
    /* The error that rounding the parameters to double leaves in the objective. */
    double (*rounding)(const un_mixture_fit *fit, const unnorm_model *model, double objective);
    /* `gradient` is NULL, or the part that follows the weights'. */
    unnorm_status (*maximize)(const un_mixture_fit *fit, unnorm_model *model,
                              const double *statistics, double *gradient);
    /* As in un_em_ops. */
    bool (*project)(const un_mixture_fit *fit, unnorm_model *model);
} un_mixture_component;

extern const un_mixture_component un_gaussian_component, un_student_component;

/* Given the counts, fills the further statistics that a Student mixture expects of its own rows. */
void un_student_implied_statistics(const unnorm_model *model, double *statistics);

/* The kernels' state for an E-step on `view`, from what `prepare` left in the fit. */
unnorm_status un_mixture_bind_fit(const un_mixture_fit *fit, const unnorm_model *model,
                                  const un_view *view, un_arena *arena, un_mixture_state *state);

double un_mixture_column_floor(const unnorm_model *model, double variance, double spread,
                               double resolution);

/* The least variance in each column for covariance `index`. It lies in `floor_work`, and lasts
 * until the next call. */
const double *un_mixture_floors(const un_mixture_fit *fit, const unnorm_model *model,
                                int64_t index);

/* Replaces a covariance S by the likeliest Σ for it that has Σ − slack · diag(floors) positive
 * semi-definite, and counts the directions in which that raised it. */
unnorm_status un_mixture_floor(const un_mixture_fit *fit, const double *floors, double slack,
                               double *covariance, int64_t *n_raised);

/* Puts one of the model's own covariances on or above its floor. */
unnorm_status un_mixture_restore_floor(const un_mixture_fit *fit, unnorm_model *model,
                                       int64_t index);

/* Any rows as a fit reads them: less the medians, in double. */
un_view un_mixture_view(const un_mixture_fit *fit, un_dataset *dataset);

/* The E-step on any rows. For a `last` step, MIXTURE_COUNTS statistics are room enough. */
unnorm_status un_mixture_expect(un_mixture_fit *fit, const unnorm_model *model,
                                un_mixed_precision *rows, double *statistics, un_em_step *step);

/* The M-step, whose state is a un_mixture_fit. The step's `gradient` may be NULL. */
unnorm_status un_mixture_maximize(void *state, unnorm_model *model, const double *statistics,
                                  un_em_step *step);

/* The objective alone. */
unnorm_status un_mixture_measure(un_mixture_fit *fit, const unnorm_model *model,
                                 un_mixed_precision *rows, double *objective);

/* Widens each covariance that is at its floor in more directions than the data as a whole, up to
 * the columns' spreads, and says whether there was any. */
unnorm_status un_mixture_widen_collapsed(const un_mixture_fit *fit, unnorm_model *model, bool *any);

/* Fills the rest of a score, whose objective is given, on any rows. */
unnorm_status un_mixture_score(un_mixture_fit *fit, unnorm_model *model, un_mixed_precision *rows,
                               un_em_score *score);

/* An earlier component that cannot be told from component k, or −1. */
int64_t un_mixture_duplicate_of(const unnorm_model *model, int64_t k);

/* Gives the outlier component's absent arrays their values. */
unnorm_status un_outliers_start(const un_mixture_fit *fit, unnorm_model *model);

/* Moves the plain rows that have no near neighbours to just after the others, among the light. */
unnorm_status un_mixture_set_aside_isolated(const un_mixture_fit *fit, un_coreset *coreset);

/* The start for rows of which some are labelled, and that which reads no labels. */
unnorm_status un_mixture_start_from_labels(un_mixture_fit *fit, unnorm_model *model,
                                           un_training *training);
unnorm_status un_mixture_search_for_start(un_mixture_fit *fit, unnorm_model *model,
                                          un_training *training);
/* The latter's work, once any ε and ν have their values. */
unnorm_status un_mixture_start(void *state, unnorm_model *model, un_training *training);
unnorm_status un_mixture_finish(void *state, unnorm_model *model, un_training *training);

#endif
