/* A covariate: a column that the density is conditional on. It may hold any numbers, and is neither
 * rescaled, differentiated nor sampled. */
#include "numeric/dense.h"
#include "space/line.h"
#include "space/stein.h"

/* It has no operator, but counts in the distance between rows. */
static void stein_features(const un_domain *domain, const un_stein_rows *rows, double *features) {
    un_line_stein.features(domain, rows, features);
    un_fill(2 * rows->x.n_rows, 0, features + rows->x.n_rows);
}

const un_domain_type un_given = {.noun = "given",
                                 .stein = &(const un_stein_ops){UN_STEIN_WEIGHTED, stein_features}};
