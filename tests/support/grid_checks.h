/* What the files of the grid share. */
#ifndef TESTS_GRID_CHECKS_H
#define TESTS_GRID_CHECKS_H

#include "support/grid.h"

/* clang-format off */
#define GRID_CHECKS(X) \
    X(gradients_match_differences) \
    X(scores_match_differences) \
    X(instruction_sets_agree) \
    X(float_agrees_with_double) \
    X(weights_are_repeated_rows) \
    X(bad_cells_and_weights_are_named) \
    X(degenerate_data_end_cleanly) \
    X(units_do_not_matter) \
    X(floats_far_from_zero_fit_as_their_rounded_values) \
    X(layout_and_cache_do_not_matter) \
    X(threads_do_not_matter) \
    X(shards_agree_with_the_whole) \
    X(one_bad_shard_ends_all) \
    X(a_broken_link_ends_the_fit) \
    X(saving_loses_nothing) \
    X(stopped_fits_carry_on) \
    X(failed_allocations_are_clean) \
    X(impossible_sizes_are_refused_at_once) \
    X(forks_and_parallel_fits_finish)
/* clang-format on */

#define DECLARE_CHECK(name) void name(const grid_case *c);
GRID_CHECKS(DECLARE_CHECK)

double *grid_rows(const grid_case *c, int64_t n_rows);
unnorm_model *grid_model(const grid_case *c);
unnorm_estimator *grid_estimator(const grid_case *c, int64_t max_iterations);

/* A fit of a few iterations, after which two fits that should agree have not yet drifted apart. */
enum {
    FEW_ITERATIONS = 6
};
unnorm_model *grid_fit(const grid_case *c, const unnorm_data *data);
unnorm_model *grid_fit_in(const grid_case *c, const unnorm_data *data, unnorm_precision precision);

/* What the model makes of some rows, free of their units: differences of log-density if it has a
 * density, and otherwise its first outputs. */
enum {
    N_PROBES = 40
};
double *behaviour(const unnorm_model *model, const double *rows);
void assert_behaves_alike(const unnorm_model *a, const unnorm_model *b, const double *rows,
                          double tolerance);

#endif
