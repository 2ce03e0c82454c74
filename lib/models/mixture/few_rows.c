/* Fits whose rows are too few for a criterion to judge. Among many starts, some component finds a
 * few rows that lie near a plane by chance, and gains more than its parameters cost. */
#include <math.h>

#include "models/mixture/mixture.h"

/* Of the rows that a component has, over the fewest that keep its covariance from collapsing. */
static const double SAFE_RATIO = 1.5;

static double rows_to_span(const un_mixture_layout *layout,
                           const un_mixture_constraint *constraint) {
    if (layout->shared)
        return 0;
    return constraint->orientation == UN_VARIABLE ? (double)layout->d + 1 : 2;
}

void un_mixture_check_rows(const unnorm_model *model, double n_rows, un_warnings *warnings) {
    const un_mixture_layout layout = un_mixture_layout_of(model);
    if (layout.n_components == 1)
        return;
    const double n_inliers = n_rows * (1 - un_mixture_outlier_weight(model));
    const double least = SAFE_RATIO * rows_to_span(&layout, un_mixture_constraint_of(model));
    un_list small = {0};
    for (int64_t k = 0; k < layout.n_components; k++)
        if (!un_values(model, MIXTURE_COLLAPSED)[k] && /* That has a warning of its own. */
            round(n_inliers * un_values(model, MIXTURE_WEIGHTS)[k]) < least)
            un_list_add(&small, "%" PRId64, k);
    const int64_t n_parameters = model->kind->em->count_parameters(model);
    const char *const cure = "compare it with fewer components, simpler shapes, or another seed";
    if (*small.text)
        un_warn(warnings, UNNORM_WARNING_SAMPLE_SIZE,
                "these components have fewer than %.0f rows for a covariance of their own, so the "
                "fit may owe its score to chance: %s; %s",
                ceil(least), small.text, cure);
    else if (layout.matrices && (double)n_parameters > n_rows)
        un_warn(warnings, UNNORM_WARNING_SAMPLE_SIZE,
                "the fit has %" PRId64
                " parameters for %.0f rows, so it may owe its score to chance; %s",
                n_parameters, n_rows, cure);
}
