#include "core/domain.h"

#include "core/input.h"
#include "stats/variances.h"

int64_t un_mapped_width(const unnorm_model *model) {
    return model->sizes[un_whitens(model) ? UN_N_COMPONENTS : UN_N_FEATURES];
}

un_domain *un_raw_domains(const unnorm_model *model, un_arena *arena) {
    un_domain *domains = un_take(arena, model->sizes[UN_N_FEATURES], sizeof *domains);
    for (int64_t j = 0; domains && j < model->sizes[UN_N_FEATURES]; j++)
        domains[j] = (un_domain){-INFINITY, INFINITY};
    if (domains && model->kind->domains)
        model->kind->domains(model, domains);
    return domains;
}

/* A model that whitens has no bounds, so only a shift and a scale can move an end. */
un_domain *un_mapped_domains(const unnorm_model *model, un_arena *arena) {
    un_domain *domains = un_raw_domains(model, arena);
    const un_map map = un_input_map(model);
    for (int64_t j = 0; domains && j < model->sizes[UN_N_FEATURES]; j++) {
        const double shift = map.shift ? map.shift[j] : 0, scale = map.scale ? map.scale[j] : 1;
        domains[j].lower = (domains[j].lower - shift) * scale;
        domains[j].upper = (domains[j].upper - shift) * scale;
    }
    return domains;
}

unnorm_status un_warn_of_degrees(un_dataset *dataset, un_warnings *warnings) {
    UN_ARENA(arena);
    double *variances = NULL;
    for (int64_t j = 0; dataset->domains && j < dataset->n_cols; j++) {
        const un_domain *domain = &dataset->domains[j];
        if (!domain->periodic)
            continue;
        if (!variances) {
            variances = un_vector(&arena, dataset->n_cols);
            UN_TRY(arena.status);
            UN_TRY(un_column_scales(dataset, variances));
        }
        const double period = domain->upper - domain->lower, spread = sqrt(variances[j]);
        if (spread > 1.5 * period) {
            un_warn(warnings, UNNORM_WARNING_MISMATCH,
                    "column %" PRId64 " has period %.3g but a deviation of %.3g; if it holds "
                    "degrees, convert them to radians",
                    j, period, spread);
            break;
        }
    }
    return UNNORM_OK;
}
