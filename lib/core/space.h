/* The capability of a model whose rows need not fill the whole of a real vector space. */
#ifndef UN_CORE_SPACE_H
#define UN_CORE_SPACE_H

#include "core/model.h"
#include "space/space.h"

typedef struct un_space_ops {
    /* In the data's coordinates. */
    un_declaration (*declared)(const unnorm_model *model, int64_t column);
    unnorm_status (*declare)(unnorm_model *model, int64_t column, un_declaration declaration);
    /* An optional array, n_features × 2 where there is one, in which a fit leaves the least and the
     * greatest state of each discrete column. */
    int states;
    /* Both are optional, and so far true only of some exponential families. They are here because
     * the states are fitted, and the domains diagnosed, before any of a model's own code runs. */
    bool (*shares_states)(const unnorm_model *model); /* Every column takes those that any does. */
    bool (*keeps_boundary_rows)(const unnorm_model *model); /* Its score matching has no weight. */
} un_space_ops;

static inline bool un_shares_states(const unnorm_model *model) {
    return model->kind->space->shares_states && model->kind->space->shares_states(model);
}

/* How many coordinates the model's energy reads. */
int64_t un_mapped_width(const unnorm_model *model);

/* The model's space, in the data's coordinates or in its own. */
unnorm_status un_raw_space(const unnorm_model *model, un_arena *arena, un_space **space);
unnorm_status un_mapped_space(const unnorm_model *model, un_arena *arena, un_space **space);

/* What that space holds, without making it. */
un_column_counts un_count_columns(const unnorm_model *model);

/* The same as un_raw_space, for a space that may be only partly declared so far. */
unnorm_status un_declared_space(const unnorm_model *model, un_arena *arena, un_space **space);

/* Takes the states of discrete columns from validated rows. That narrows the space, so the rows
 * must then be opened and validated again. */
unnorm_status un_fit_states(unnorm_model *model, un_dataset *dataset);

/* For each domain, the means over the view of the statistics that `of` chooses, which may be NULL.
 */
unnorm_status un_domain_means(const un_space *space, un_view *view,
                              const un_domain_statistics *(*of)(const un_domain *domain),
                              un_arena *arena, double ***means);

/* Warns of what each domain finds suspect in validated rows. */
unnorm_status un_diagnose_domains(const unnorm_model *model, un_dataset *dataset,
                                  un_warnings *warnings);

/* Draws some rows, for un_warn_of_support. */
unnorm_status un_diagnose_support(const unnorm_model *model, un_training *training);

/* The x that a map without a matrix takes to z in column j. */
static inline double un_unmap(const un_map *map, int64_t j, double z) {
    return (map->scale ? z / map->scale[j] : z) + (map->shift ? map->shift[j] : 0);
}

#endif
