/* Oblique rotations that minimise a criterion of the loadings. */
#ifndef UN_MODELS_FACTOR_OBLIQUE_H
#define UN_MODELS_FACTOR_OBLIQUE_H

#include "base/status.h"

typedef enum un_oblique_criterion {
    UN_QUARTIMIN,
    UN_GEOMIN
} un_oblique_criterion;

/* Finds the k × k matrix T at which the criterion of T · loadings is least, among those that leave
 * the factors unit variance. T arrives as an orthogonal matrix, which is one of the starts. */
unnorm_status un_rotate_obliquely(un_oblique_criterion criterion, int64_t k, int64_t d,
                                  const double *loadings, double *t);

#endif
