/* The line, and the parts of it that other domains share. */
#ifndef UN_SPACE_LINE_H
#define UN_SPACE_LINE_H

#include "space/domain.h"

extern const un_domain_type un_line;

/* Of a flat domain without a boundary. */
extern const un_tangent_ops un_plain_tangents;

/* Its features are also the first of any other real domain's. */
extern const struct un_stein_ops un_line_stein;

/* h and its derivative in r. At the boundary itself the derivative is the one from inside. */
static inline void un_weigh_distance(un_boundary_weight weight, double distance, double *h,
                                     double *slope) {
    const double capped = distance < weight.cap ? distance : weight.cap;
    const double lower_power = weight.power == 2   ? capped
                               : weight.power == 1 ? 1
                                                   : pow(capped, weight.power - 1);
    *h = lower_power * capped;
    *slope = distance < weight.cap ? weight.power * lower_power : 0;
}

/* The points on one axis of a rule of this level. */
int64_t un_axis_nodes(int level);

/* A product of such axes, or INT64_MAX. */
int64_t un_grid_nodes(int level, int64_t n_axes);

/* Node i of the line's rule, whose weight's logarithm is added to `log_weight`. */
double un_line_node(int level, int64_t i, double *log_weight);

/* An `n_nodes` for any domain with one axis. */
int64_t un_one_axis(const un_domain *domain, int level);

#endif
