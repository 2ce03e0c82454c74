/* A covariate: a column that the density is conditional on. It may hold any numbers, and is neither
 * rescaled, differentiated nor sampled. */
#include "space/domain.h"

const un_domain_type un_given = {.noun = "given"};
