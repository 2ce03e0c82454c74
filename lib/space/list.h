/* Every domain that a caller can name. Model files hold places in this list, so it only grows. */
#ifndef UN_SPACE_LIST_H
#define UN_SPACE_LIST_H

#include "space/domain.h"

/* Its identifier, name and type, and the ends that it has unless the caller gives others. */
/* clang-format off */
#define UN_DOMAINS(X) \
    X(INTERVAL, "interval", un_closed_interval, -INFINITY, INFINITY) \
    X(POSITIVE, "positive", un_open_interval, 0, INFINITY) \
    X(ANGLE, "angle", un_circle, -M_PI, M_PI) \
    X(REAL, "real", un_closed_interval, -INFINITY, INFINITY) \
    X(NON_NEGATIVE, "non_negative", un_closed_interval, 0, INFINITY) \
    X(SPHERE, "sphere", un_sphere, -INFINITY, INFINITY) \
    X(SIMPLEX, "simplex", un_simplex, -INFINITY, INFINITY) \
    X(BINARY, "binary", un_binary, -INFINITY, INFINITY) \
    X(CATEGORICAL, "categorical", un_categories, -INFINITY, INFINITY) \
    X(COUNT, "count", un_counts, -INFINITY, INFINITY) \
    X(GIVEN, "given", un_given, -INFINITY, INFINITY)
/* clang-format on */

#define UN_DOMAIN_ID(id, name, type, lower, upper) UN_DOMAIN_##id,
#define UN_DOMAIN_NAME(id, name, type, lower, upper) name,

typedef enum un_domain_id {
    UN_DOMAINS(UN_DOMAIN_ID) UN_N_DOMAINS
} un_domain_id;

typedef struct un_named_domain {
    const char *name;
    const un_domain_type *type;
    un_interval ends;
} un_named_domain;

extern const un_named_domain un_named_domains[UN_N_DOMAINS];

/* Fails with a message that lists the names there are. */
unnorm_status un_find_domain(const char *name, un_domain_id *id);

#endif
