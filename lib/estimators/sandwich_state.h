/* What the two files of the sandwich share. */
#ifndef UN_ESTIMATORS_SANDWICH_STATE_H
#define UN_ESTIMATORS_SANDWICH_STATE_H

#include "estimators/sandwich.h"
#include "numeric/interval.h"

typedef struct sandwich {
    un_fit *fit;
    const un_sampled_loss *sampled;
    int64_t n_free, p; /* The parameters that the fit moved, and those with the constant. */
    int64_t *places;   /* Where each of the p is in the loss's gradient. */
    double exact_loss, loss, bend; /* The second is J as the differences see it. */
    double error;                  /* The largest that an entry of A has shown. */
    double *gradient, *steps, *a, *b;
    double *ahead, *behind; /* Gradients a step away. */
    unnorm_model *trial;    /* A clone, which is back at the estimate between steps. */
    bool *at_bound;
    un_groups *groups;
    un_list pinned; /* Parameters with no room for a step. */
    un_list idle;   /* Others, along which no bend can be measured. */
} sandwich;

/* Entry k of the parameter vector, and how far it is from its bounds. */
static inline double *entry_of(const unnorm_model *model, int64_t k, double *room) {
    const un_array_spec *specs = model->kind->arrays;
    int i = 0;
    for (; specs[i].role != UN_PARAMETER || k >= un_length(model, i); i++)
        k -= specs[i].role == UN_PARAMETER ? un_length(model, i) : 0;
    const double *bounds = un_values(model, specs[i].original);
    un_interval interval = {-INFINITY, INFINITY};
    if (specs[i].constraint == UN_BOUNDED && bounds)
        interval = (un_interval){bounds[2 * k], bounds[2 * k + 1]};
    if (specs[i].constraint == UN_POSITIVE || specs[i].constraint == UN_NON_NEGATIVE)
        interval.lower = 0;
    *room = un_distance_to_end(interval, un_values(model, i)[k]);
    return un_values(model, i) + k;
}

/* Parameter k, in a clone of the model or in its copy of the constant. */
static inline double *stepped_entry(const sandwich *s, int64_t k, const unnorm_model *clone,
                                    double *constant, double *room) {
    *room = INFINITY;
    return k < s->n_free ? entry_of(clone, s->places[k], room) : constant;
}

static inline double constant_of(const sandwich *s) {
    return s->sampled->constant ? *s->sampled->constant : 0;
}

static inline void list_parameter(const sandwich *s, int64_t k, un_list *list) {
    if (k < s->n_free)
        un_list_add(list, "%" PRId64, s->places[k]);
    else
        un_list_add(list, "log Z");
}

/* Chooses the steps, and fills `a`, `error`, `at_bound` and the lists. */
unnorm_status un_sandwich_hessian(sandwich *s);

#endif
