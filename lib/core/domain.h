/* The values that a model's rows may take, in its own coordinates. */
#ifndef UN_CORE_DOMAIN_H
#define UN_CORE_DOMAIN_H

#include <math.h>

#include "core/model.h"

/* How many coordinates the model's energy reads. */
int64_t un_mapped_width(const unnorm_model *model);

/* One domain for each column of the data, or for each mapped coordinate; NULL if `arena` fails. */
un_domain *un_raw_domains(const unnorm_model *model, un_arena *arena);
un_domain *un_mapped_domains(const unnorm_model *model, un_arena *arena);

/* Warns of a periodic column that spreads over several periods, as angles in degrees do. */
unnorm_status un_warn_of_degrees(un_dataset *dataset, un_warnings *warnings);

static inline bool un_has_boundary(const un_domain *domain) {
    return !domain->periodic && (isfinite(domain->lower) || isfinite(domain->upper));
}

/* The distance to the nearer end; infinite where there is no boundary. */
static inline double un_room(const un_domain *domain, double x) {
    return domain->periodic ? INFINITY : fmax(0, fmin(x - domain->lower, domain->upper - x));
}

/* Undoes the rounding that took x out of its domain. */
static inline double un_keep_inside(const un_domain *domain, double x) {
    if (domain->periodic || (x > domain->lower && x < domain->upper))
        return x;
    if (x <= domain->lower)
        return domain->open ? nextafter(domain->lower, INFINITY) : domain->lower;
    return domain->open ? nextafter(domain->upper, -INFINITY) : domain->upper;
}

/* The x that a map without a matrix takes to z in column j. */
static inline double un_unmap(const un_map *map, int64_t j, double z) {
    return (map->scale ? z / map->scale[j] : z) + (map->shift ? map->shift[j] : 0);
}

#endif
