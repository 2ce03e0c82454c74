/* The test's handle, and the choice of where its draws come from. */
#ifndef UN_STEIN_CALIBRATE_H
#define UN_STEIN_CALIBRATE_H

#include <unnorm/stein.h>

#include "stein/statistic.h"

typedef struct un_stein_result {
    unnorm_model *model; /* A clone, for the witness. */
    un_arena arena;
    un_stein_statistic statistic;
    unnorm_stein_form form;
    bool refitted, conservative;
    int64_t n_draws;
    double *draws;
    double p_value;
} un_stein_result;

struct unnorm_stein {
    uint64_t seed;
    unnorm_stein_form form;
    unnorm_stein_rows rows;
    unnorm_when refit, whiten;
    int64_t n_draws;
    un_stein_result latest;
};

/* Roughly, for one statistic. */
static inline double un_stein_flops(unnorm_stein_form form, const un_stein_features *features,
                                    double n_rows) {
    const double n_others = form == UNNORM_STEIN_LINEAR ? UN_STEIN_LANDMARKS : n_rows / 2;
    return n_rows * n_others * un_stein_flops_per_pair(features);
}

/* Random signs take the model's parameters as known. Where they are not, this sets the sizes in
 * `refits`. */
unnorm_status un_stein_plan(const unnorm_stein *test, un_dataset *dataset, un_stein_result *result,
                            un_stein_refits *refits, un_warnings *warnings);

/* Replaces the result's draws by those of the planned refits, or warns and says why it cannot. */
unnorm_status un_stein_calibrate(const unnorm_stein *test, const un_stein_refits *refits,
                                 un_dataset *dataset, un_random *random, un_stein_result *result,
                                 un_warnings *warnings);

#endif
