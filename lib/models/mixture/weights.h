/* The n weights π of any mixture. */
#ifndef UN_MODELS_MIXTURE_WEIGHTS_H
#define UN_MODELS_MIXTURE_WEIGHTS_H

#include "base/random.h"
#include "base/status.h"

/* Fails unless the caller's weights sum to 1 but for rounding, which it removes. */
unnorm_status un_check_weights(int64_t n, double *weights);

/* The M-step, from the mean responsibilities N: π ← N, and ∂/∂π = 1 − N/π. `gradient` may be NULL.
 */
void un_update_weights(int64_t n, const double *counts, double *weights, double *gradient);

/* For extrapolated weights: false if one is negative. Unless they are fixed, it makes their sum 1.
 */
bool un_project_weights(int64_t n, bool is_fixed, double *weights);

int64_t un_heaviest_weight(int64_t n, const double *weights);

/* Falling weight. Weights are rounded first, so that the order of equal clusters is the start's. */
unnorm_status un_order_weights(int64_t n, const double *weights, int64_t *order);

int64_t un_draw_component(int64_t n, const double *weights, un_random *random);

/* The error for a row that has no posterior over the components. */
unnorm_status un_fail_out_of_reach(int64_t row);

/* Turns labels that a row function has written as doubles into integers, in their own place. */
void un_labels_from_doubles(int64_t n_rows, int64_t *labels);

#endif
