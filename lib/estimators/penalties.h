/* The l1 penalties that an estimator is asked to solve for, and eBIC's choice among them. */
#ifndef UN_ESTIMATORS_PENALTIES_H
#define UN_ESTIMATORS_PENALTIES_H

#include "core/quadratic.h"

enum {
    UN_MOST_PENALTIES = 1000
};

static const double UN_DEFAULT_EBIC_GAMMA = 0.5;

typedef struct un_penalties {
    int64_t count; /* 0 for no l1 penalty. */
    double ratio;  /* Of the last to the first, which the data decide; 0 if they are listed. */
    double values[UN_MOST_PENALTIES]; /* Falling. */
    double ebic_gamma;
} un_penalties;

/* For the estimators' setters. */
unnorm_status un_check_at_least(const char *name, double value, double least);
unnorm_status un_list_penalties(un_penalties *l1, const double *penalties, int64_t length);
unnorm_status un_space_penalties(un_penalties *l1, int64_t count, double ratio);

/* `largest` is the least penalty that gives no edge; a list ignores it. */
double un_penalty_at(const un_penalties *l1, double largest, int64_t at);

/* Empty, with room for `count` penalties. The caller checks the arena. */
un_path un_path_make(int64_t count, int64_t d, un_arena *arena);

/* What eBIC adds to the misfit of n rows: n_free ln n + 2γ ln C(d(d − 1)/2, n_edges). */
double un_ebic_price(const un_penalties *l1, double n, int64_t d, int64_t n_edges, int64_t n_free);

/* Whether the graph has grown so often since the best eBIC that no later one will beat it. */
bool un_is_past_best(const un_path *path);

/* An l1 penalty would shrink a held parameter that is not 0. */
unnorm_status un_check_held_at_zero(const unnorm_model *model, const double *theta);

#endif
