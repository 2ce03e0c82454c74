/* What the rows show about the space that was declared for them. */
#include "core/space.h"

enum {
    LEAST_SUPPORT_ROWS = 8,
    MOST_SUPPORT_ROWS = 1024
};

typedef struct chosen_statistics {
    const un_space *space;
    const un_domain_statistics *(*of)(const un_domain *domain);
} chosen_statistics;

static int64_t count_of(const chosen_statistics *chosen, const un_domain *domain) {
    const un_domain_statistics *statistics = chosen->of(domain);
    return statistics && statistics->count ? statistics->count(domain) : 0;
}

static unnorm_status add_statistics(const void *state, const un_tile *tile, double *sum) {
    const chosen_statistics *chosen = state;
    const un_cells rows = un_panel_cells(tile->x, tile->n_rows, tile->lanes);
    UN_FOR_EACH_DOMAIN (domain, chosen->space) {
        const int64_t count = count_of(chosen, domain);
        if (count > 0)
            chosen->of(domain)->add(domain, rows, tile->weights, sum);
        sum += count;
    }
    return UNNORM_OK;
}

unnorm_status un_domain_means(const un_space *space, un_view *view,
                              const un_domain_statistics *(*of)(const un_domain *domain),
                              un_arena *arena, double ***means) {
    const chosen_statistics chosen = {space, of};
    un_summand summand = {add_statistics, &chosen, 0, {30 * (double)space->n_cols}};
    UN_FOR_EACH_DOMAIN (domain, space)
        summand.length += count_of(&chosen, domain);
    double *all = un_vector(arena, summand.length);
    *means = un_take(arena, space->n_domains, sizeof(double *));
    UN_TRY(arena->status);
    for (int64_t k = 0, at = 0; k < space->n_domains; at += count_of(&chosen, &space->domains[k++]))
        (*means)[k] = all + at;
    return summand.length > 0 ? un_sum_rows(view, &summand, all) : UNNORM_OK;
}

static const un_domain_statistics *diagnosed(const un_domain *domain) {
    return &domain->type->diagnosed;
}

/* Each type of domain gets one warning, since many columns tend to share a fault. Where columns
 * share their states, it is usual that one lacks some. */
unnorm_status un_diagnose_domains(const unnorm_model *model, un_dataset *dataset,
                                  un_warnings *warnings) {
    if (!model->kind->space || un_shares_states(model))
        return UNNORM_OK;
    UN_ARENA(arena);
    un_space *space = NULL;
    double **means = NULL;
    un_view raw = un_view_of(dataset, (un_map){0}, UNNORM_DOUBLE);
    UN_TRY(un_raw_space(model, &arena, &space));
    UN_TRY(un_domain_means(space, &raw, diagnosed, &arena, &means));
    for (int id = 0; id < UN_N_DOMAINS; id++) {
        const un_domain_type *type = un_named_domains[id].type;
        const int64_t n_before = warnings->count;
        for (int64_t k = 0; type->diagnose && k < space->n_domains; k++)
            if (space->domains[k].type == type && warnings->count == n_before)
                type->diagnose(&space->domains[k], means[k],
                               un_sample_size(dataset, UN_FOR_DIAGNOSIS), warnings);
    }
    return UNNORM_OK;
}

/* An estimate from moments alone is that of maximum likelihood on any rows, so a discrete or
 * bounded column among others does it no harm. */
unnorm_status un_diagnose_support(const unnorm_model *model, un_training *training) {
    un_dataset *dataset = training->view->dataset;
    const int64_t n = (int64_t)fmin(un_sample_size(dataset, UN_FOR_DIAGNOSIS), MOST_SUPPORT_ROWS);
    if (!model->kind->space || un_count_columns(model).flat == 0 ||
        (int64_t)un_sample_size(dataset, UN_FOR_RANK) < LEAST_SUPPORT_ROWS ||
        dataset->data->only_moments)
        return UNNORM_OK;
    UN_ARENA(arena);
    double *rows = un_take_uncleared(&arena, un_times(n, dataset->n_cols), sizeof(double));
    un_space *space = NULL;
    UN_TRY(un_raw_space(model, &arena, &space));
    un_view raw = un_view_of(dataset, (un_map){0}, UNNORM_DOUBLE);
    un_random random = un_random_seeded(0);
    UN_TRY(un_draw_rows(&raw, &random, n, rows));
    const un_support_sample drawn = {n, un_min(n, (int64_t)un_sample_size(dataset, UN_FOR_RANK)),
                                     rows, training->view->map.scale};
    return un_warn_of_support(space, &drawn, un_reads_only_moments(model), training->warnings);
}
