/* Horn's (1965) choice of the number of factors; see unnorm_parallel_analysis(). */
#ifndef UN_STATS_PARALLEL_ANALYSIS_H
#define UN_STATS_PARALLEL_ANALYSIS_H

#include "data/view.h"

typedef struct un_parallel_analysis {
    bool is_reduced; /* The diagonal holds the communalities of one factor. */
    int64_t n_draws;
    double quantile;
    uint64_t seed;
    /* The results. Each array has an entry for each column. */
    double *eigenvalues, *thresholds;
    int64_t n_factors;
} un_parallel_analysis;

/* For a validated dataset. */
unnorm_status un_run_parallel_analysis(un_dataset *dataset, un_parallel_analysis *analysis,
                                       un_warnings *warnings);

#endif
