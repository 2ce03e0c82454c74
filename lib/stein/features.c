/* Each domain writes its features from the rows, their scores and, if it is discrete, the energies
 * of their neighbours. */
#include "stein/features.h"

#include "core/energy.h"
#include "core/input.h"
#include "core/space.h"
#include "inference/density.h"
#include "numeric/dense.h"
#include "numeric/products.h"
#include "stats/variances.h"

typedef struct binding {
    const un_space *space;
    un_map map;
    un_row_function score; /* Of the mapped rows. */
    un_energy energy;      /* Bound only if some column is discrete. */
    /* Set if whitening found the rows to span fewer dimensions than they have columns. The density
     * is on that span, so the test is made in the whitened coordinates. */
    const double *span_variances;
    const double *mean, *deviation;
    un_stein_whitening whitening;
    double **statistics;
    double decay;
    int64_t n_features, most_neighbours;
} binding;

/* Writes the mapped rows, with `shifted` as scratch. */
static void map_tile(const un_map *map, const un_tile *tile, double *shifted, double *z) {
    const int64_t lanes = tile->lanes;
    double *to = map->matrix ? shifted : z;
    for (int64_t j = 0; j < tile->n_cols; j++) {
        const double shift = map->shift ? map->shift[j] : 0, scale = map->scale ? map->scale[j] : 1;
        for (int64_t i = j * lanes; i < (j + 1) * lanes; i++)
            to[i] = (((const double *)tile->x)[i] - shift) * scale;
    }
    if (map->matrix)
        un_products_for(UNNORM_DOUBLE)
            ->multiply(map->n_outputs, tile->n_cols, map->matrix, lanes, shifted, z);
}

/* A discrete column is the same in the model's coordinates. */
static unnorm_status find_energies(const binding *b, const un_domain *domain, const double *x,
                                   const un_tile *mapped, double *energies) {
    const int64_t lanes = mapped->lanes, j = domain->columns[0];
    if (b->energy.conditionals)
        return b->energy.conditionals(b->energy.state, mapped, j, energies);
    const un_stein_ops *ops = domain->type->stein;
    double *column = (double *)mapped->x + j * lanes;
    for (int64_t k = 0; k < ops->n_neighbours(domain); k++) {
        for (int64_t i = 0; i < lanes; i++)
            column[i] = ops->neighbour(domain, x[j * lanes + i], k);
        UN_TRY(b->energy.forward(b->energy.state, mapped, energies + k * lanes));
    }
    un_copy(lanes, x + j * lanes, column);
    return UNNORM_OK;
}

static unnorm_status check_finite(const binding *b, const un_tile *tile, const double *features) {
    if (isfinite(un_largest(b->n_features * tile->lanes, features)))
        return UNNORM_OK;
    for (int64_t i = 0; i < tile->n_rows; i++)
        for (int64_t k = 0; k < b->n_features && ((const double *)tile->weights)[i] > 0; k++)
            if (!isfinite(features[k * tile->lanes + i]))
                return UN_FAIL(UNNORM_ERROR_NUMERIC,
                               "the model's score is not finite at row %" PRId64
                               "; its density must be positive and smooth at every row",
                               tile->first_row + i);
    return UNNORM_OK;
}

static unnorm_status features_tile(const void *state, const un_tile *tile, void *outputs) {
    const binding *b = state;
    const int64_t lanes = tile->lanes, d = tile->n_cols;
    double *z = tile->scratch, *scores = z + d * lanes, *spare = scores + d * lanes;
    double *energies = spare + d * lanes, *features = outputs;
    un_tile mapped = *tile;
    mapped.x = z;
    mapped.n_cols = b->map.matrix ? b->map.n_outputs : d;
    mapped.scratch = energies + b->most_neighbours * lanes;
    map_tile(&b->map, tile, spare, z);
    UN_TRY(b->score.apply(b->score.state, &mapped, scores));
    un_stein_rows rows = {.x = un_panel_cells(tile->x, lanes, lanes),
                          .scores = un_panel_cells(scores, lanes, lanes),
                          .energies = energies,
                          .mean = b->mean,
                          .deviation = b->deviation,
                          .decay = b->decay};
    if (b->span_variances) { /* ψ(z) = (VVᵀ)⁻¹V ψ(x) */
        un_products_for(UNNORM_DOUBLE)
            ->multiply(mapped.n_cols, d, b->map.matrix, lanes, scores, spare);
        for (int64_t j = 0; j < mapped.n_cols; j++)
            un_scale(lanes, b->span_variances[j], spare + j * lanes);
        rows.x.values = z;
        rows.scores.values = spare;
    }
    UN_FOR_EACH_DOMAIN (domain, b->space) {
        if (domain->type->states)
            UN_TRY(find_energies(b, domain, tile->x, &mapped, energies));
        rows.statistics = b->statistics[domain - b->space->domains];
        domain->type->stein->features(domain, &rows, features);
        features += un_stein_n_features(un_stein_term_of(domain)) * lanes;
    }
    un_stein_whiten(&b->whitening, lanes, tile->scratch, outputs);
    return check_finite(b, tile, outputs);
}

static const un_domain_statistics *statistics_of(const un_domain *domain) {
    return &domain->type->stein->statistics;
}

/* Where the score is the density's only inside a border, the test is of the inside given that. */
static unnorm_status find_space(const unnorm_model *model, un_arena *arena, un_space **space) {
    const un_energy_ops *energy = model->kind->energy;
    if (!energy || !energy->interior_only)
        return un_raw_space(model, arena, space);
    const int64_t d = model->sizes[UN_N_FEATURES];
    un_declaration *columns = un_take(arena, d, sizeof *columns);
    UN_TRY(arena->status);
    for (int64_t j = 0; j < d; j++)
        columns[j] = un_declare(energy->is_border(model, j) ? UN_DOMAIN_GIVEN : UN_DOMAIN_REAL);
    return un_space_make(d, columns, arena, space);
}

static unnorm_status standardize(const unnorm_model *model, un_dataset *dataset, un_arena *arena,
                                 binding *b) {
    const int64_t d = dataset->n_cols;
    double *mean = un_vector(arena, d), *deviation = un_vector(arena, d);
    UN_TRY(arena->status);
    un_space *space = NULL;
    if (un_whitens(model) && model->sizes[UN_RANK] < d) {
        UN_TRY(un_space_make(model->sizes[UN_RANK], NULL, arena, &space));
        b->span_variances = un_values(model, UN_VARIANCES);
        un_fill(d, 1, deviation);
    } else {
        UN_TRY(find_space(model, arena, &space));
        UN_TRY(un_space_check_states(space));
        UN_TRY(un_column_scales(dataset, deviation));
        un_copy(d, dataset->mean, mean);
        for (int64_t j = 0; j < d; j++)
            deviation[j] = sqrt(deviation[j]);
    }
    b->space = space;
    b->mean = mean;
    b->deviation = deviation;
    /* At this rate, interactions of the first three orders have like shares of T's variance. */
    b->decay = 1.5 / sqrt((double)un_max(space->counts.discrete, 1));
    un_view raw = un_view_of(dataset, (un_map){0}, UNNORM_DOUBLE);
    return un_domain_means(space, &raw, statistics_of, arena, &b->statistics);
}

static unnorm_status list_terms(binding *b, un_arena *arena, un_stein_kernel *kernel) {
    *kernel = (un_stein_kernel){.terms = un_take(arena, b->space->n_domains, sizeof(un_stein_term)),
                                .decay = b->decay};
    UN_TRY(arena->status);
    un_stein_term *last = NULL;
    UN_FOR_EACH_DOMAIN (domain, b->space) {
        const un_stein_term term = un_stein_term_of(domain);
        if (last && last->form == term.form && last->width == term.width)
            last->n_domains++;
        else
            *(last = kernel->terms + kernel->n_terms++) = term;
        kernel->n_features += un_stein_n_features(term);
        if (domain->type->states)
            b->most_neighbours = un_max(b->most_neighbours, term.width);
    }
    b->n_features = kernel->n_features;
    return UNNORM_OK;
}

unnorm_status un_stein_bind_features(const unnorm_model *model, un_dataset *dataset,
                                     un_whiten_rule rule, un_arena *arena,
                                     un_stein_features *features) {
    binding *b = un_take(arena, 1, sizeof *b);
    UN_TRY(arena->status);
    UN_TRY(un_bind_score(model, UNNORM_DOUBLE, arena, &b->map, &b->score));
    UN_TRY(standardize(model, dataset, arena, b));
    UN_TRY(list_terms(b, arena, &features->kernel));
    un_needs needs = b->score.needs;
    if (b->space->counts.discrete > 0) {
        UN_TRY(model->kind->energy->bind(model, UNNORM_DOUBLE, arena, &b->energy));
        if (!b->energy.conditionals)
            needs.flops_per_row *= (double)(1 + b->space->counts.discrete * b->most_neighbours);
    }
    needs.flops_per_row += 20 * (double)b->n_features;
    needs.panels += 3 * dataset->n_cols + b->most_neighbours;
    features->function = (un_row_function){features_tile, b, b->n_features, needs};
    UN_TRY(un_stein_find_whitening(&features->kernel, &features->function, dataset, rule, arena,
                                   &b->whitening));
    features->whitened = b->whitening.n_cols > 0;
    features->function.needs.flops_per_row += 4 * pow((double)b->whitening.n_cols, 2);
    return UNNORM_OK;
}

un_needs un_stein_needs(const un_stein_features *features, double n_pairs) {
    un_needs needs = features->function.needs;
    needs.panels += features->kernel.n_features;
    needs.flops_per_row += n_pairs * un_stein_flops_per_pair(features);
    return needs;
}

unnorm_status un_stein_features_of(const un_stein_features *features, const un_tile *tile) {
    un_tile rest = *tile;
    rest.scratch = (double *)tile->scratch + features->kernel.n_features * tile->lanes;
    return features->function.apply(features->function.state, &rest, tile->scratch);
}
