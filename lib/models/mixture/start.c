/* A mixture's start: clusters of a sample of the rows, with each column in units of its deviation.
 * Every component starts with the clusters' pooled variances, which no small cluster can spoil. */
#include <math.h>

#include "models/mixture/fitting.h"
#include "numeric/dense.h"
#include "stats/kmeans.h"

enum {
    LEAST_SAMPLE = 1024,
    ROWS_PER_COMPONENT = 48,
    MOST_TRIES = 8,
    SWEEP_OVERHEAD = 6 /* Moving the centres costs about as much as this many more of them. */
};

/* Products of sample, columns and components that the first start may spend on its tries. */
static const double WORK_FOR_TRIES = 4e6;

static unnorm_status find_clusters(const un_mixture_fit *fit, const unnorm_model *model,
                                   un_training *training, const un_map *map, un_clusters *c) {
    const int64_t d = c->d;
    const double *means = un_values(model, MIXTURE_MEANS);
    un_view standardized = un_view_of(training->view->dataset, *map, UNNORM_DOUBLE);
    UN_TRY(un_draw_rows(&standardized, &training->random, c->n_points, c->points));
    for (int64_t i = 0; means && i < c->n_clusters * d; i++)
        c->centres[i] = (means[i] - map->shift[i % d]) * map->scale[i % d];
    /* Later starts are there to differ, so each takes what its one try gives. */
    const double work = (double)c->n_points * (double)d * (double)(c->n_clusters + SWEEP_OVERHEAD);
    const int64_t n_tries =
        fit->n_starts > 0 ? 1 : (int64_t)fmin(MOST_TRIES, ceil(WORK_FOR_TRIES / work));
    return un_cluster(c, means ? UN_GIVEN_CENTRES : (un_clustering)un_choice(model, MIXTURE_START),
                      n_tries, &training->random);
}

static unnorm_status start_covariances(const un_mixture_fit *fit, unnorm_model *model,
                                       const un_clusters *c) {
    const un_mixture_layout *layout = &fit->layout;
    const double share = layout->shape == UN_SPHERICAL ? 1 / (double)layout->d : 1;
    UN_TRY(un_make_array(model, MIXTURE_COVARIANCES));
    double *first = un_values(model, MIXTURE_COVARIANCES);
    for (int64_t j = 0; j < layout->d; j++)
        first[j * layout->diagonal_step] +=
            share * (c->spreads[j] * fit->variances[j] + model->options[MIXTURE_RIDGE]);
    bool floored = false;
    UN_TRY(un_mixture_floor(fit, 1, first, &floored));
    for (int64_t k = 1; k < layout->n_covariances; k++)
        un_copy(layout->length, first, first + k * layout->length);
    return UNNORM_OK;
}

static unnorm_status fill_absent(const un_mixture_fit *fit, unnorm_model *model,
                                 un_training *training) {
    const int64_t n = fit->layout.n_components, d = fit->layout.d;
    UN_ARENA(arena);
    un_clusters c = un_clusters_make(un_max(LEAST_SAMPLE, ROWS_PER_COMPONENT * n), d, n, &arena);
    double *scale = un_vector(&arena, d);
    UN_TRY(arena.status);
    for (int64_t j = 0; j < d; j++)
        scale[j] = 1 / sqrt(fit->variances[j]);
    const un_map map = {.shift = training->view->dataset->mean, .scale = scale};
    UN_TRY(find_clusters(fit, model, training, &map, &c));
    if (!un_values(model, MIXTURE_WEIGHTS)) {
        UN_TRY(un_make_array(model, MIXTURE_WEIGHTS));
        for (int64_t k = 0; k < n; k++)
            un_values(model, MIXTURE_WEIGHTS)[k] = (c.counts[k] + 1) / (double)(c.n_points + n);
    }
    if (!un_values(model, MIXTURE_MEANS)) {
        UN_TRY(un_make_array(model, MIXTURE_MEANS));
        for (int64_t i = 0; i < n * d; i++)
            un_values(model, MIXTURE_MEANS)[i] = map.shift[i % d] + c.centres[i] / scale[i % d];
    }
    return un_values(model, MIXTURE_COVARIANCES) ? UNNORM_OK : start_covariances(fit, model, &c);
}

/* EM keeps equal components equal for ever, so each twin moves by half a random deviation. */
static void separate_twins(const un_mixture_fit *fit, unnorm_model *model, un_random *random) {
    const un_mixture_layout *layout = &fit->layout;
    for (int64_t k = 1; k < layout->n_components; k++) {
        if (un_mixture_twin(model, k) < 0)
            continue;
        const double *covariance = un_values(model, MIXTURE_COVARIANCES) + k * layout->stride;
        un_random_normals(random, fit->work, layout->d);
        for (int64_t j = 0; j < layout->d; j++)
            un_values(model, MIXTURE_MEANS)[k * layout->d + j] +=
                fit->work[j] * sqrt(covariance[j * layout->diagonal_step]) / 2;
    }
}

unnorm_status un_mixture_start(void *state, unnorm_model *model, un_training *training) {
    un_mixture_fit *fit = state;
    fit->precision = training->view->precision;
    fit->last_objective = INFINITY;
    if (un_model_missing(model))
        UN_TRY(fill_absent(fit, model, training));
    fit->n_starts++;
    if (!un_is_fixed(model, MIXTURE_MEANS))
        separate_twins(fit, model, &training->random);
    return UNNORM_OK;
}
