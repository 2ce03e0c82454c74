/* Planted groups of dependent sources, for the pooled models. */
#ifndef TESTS_GROUPS_H
#define TESTS_GROUPS_H

#include "support/testing.h"

/* Sources in groups that share a random scale, mixed by a matrix. */
typedef struct planted {
    int64_t d, n_groups, n_rows;
    int64_t *group_of;
    double *mixing, *rows;
    unnorm_data *data;
} planted;

void draw_group(un_random *random, int64_t n, double *sources);

/* `sizes` ends with 0. */
planted plant(const int64_t *sizes, int64_t n_rows, uint64_t seed);

/* How well a model's pools match the groups, from 0 to 1. */
double recovery(const unnorm_model *model, const planted *p);

#endif
