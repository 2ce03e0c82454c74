/* An exponential family as an energy. The pairwise families have kernels of their own; the others
 * go a column at a time. */
#include <math.h>

#include "models/exponential_family/manifold.h"
#include "numeric/dense.h"

static unnorm_status bind_common(const unnorm_model *model, const double *theta, un_arena *arena,
                                 un_family *s) {
    const int64_t d = model->sizes[UN_N_FEATURES];
    *s = (un_family){.name = un_family_of(model),
                     .d = d,
                     .n_statistics = model->sizes[FAMILY_N_STATISTICS],
                     .n_blocks = d,
                     .theta = theta,
                     .weight = un_family_weight(model),
                     .model = model};
    if (un_structure_of(model) == &un_pairwise) {
        s->pairs = un_pairs_of(model);
        s->n_private = s->name == UN_GAMMA || s->name == UN_VON_MISES ? d * s->pairs.n_links : 0;
    }
    un_space *space = NULL, *raw_space = NULL;
    UN_TRY(un_mapped_space(model, arena, &space));
    UN_TRY(un_raw_space(model, arena, &raw_space));
    s->space = s->weight_space = space;
    s->raw_space = raw_space;
    return UNNORM_OK;
}

void un_family_weigh(const un_family *s, const un_tile *tile, int64_t j, double *panel) {
    const un_domain *domain = s->weight_space->of_column[j];
    const int64_t lanes = tile->lanes;
    if (!domain->type->tangents) {
        un_fill(2 * lanes, 0, panel);
        return;
    }
    const un_boundary_weight weight = {s->weight.power, s->caps ? s->caps[j] : s->weight.cap};
    domain->type->tangents->weigh(domain, weight, un_panel_cells(tile->x, lanes, lanes),
                                  un_place_in_domain(domain, j), panel, panel + lanes,
                                  panel + 2 * lanes);
}

unnorm_status un_bind_blocks(const unnorm_model *model, const double *theta, un_arena *arena,
                             un_family *s, un_needs *needs) {
    UN_TRY(bind_common(model, theta, arena, s));
    UN_TRY(un_structure_of(model)->bind_terms(model, arena, s));
    const int64_t n_terms = s->side + s->has_base;
    *needs = (un_needs){.flops_per_row = 40 * (double)s->d * (double)n_terms,
                        .panels = s->n_private + 2 * n_terms + 6,
                        .calling_thread = s->calling_thread};
    if (!theta)
        return UNNORM_OK;
    double *block_theta = un_matrix(arena, s->n_blocks, n_terms);
    UN_TRY(arena->status);
    for (int64_t j = 0; j < s->n_blocks; j++)
        for (int64_t slot = 0; slot < n_terms; slot++)
            block_theta[j * n_terms + slot] =
                slot < s->side ? theta[s->parameters[j * s->side + slot]] : 1;
    s->block_theta = block_theta;
    return UNNORM_OK;
}

static const un_family_kernels *kernels_of(const unnorm_model *model) {
    if (un_structure_of(model)->kernels)
        return un_structure_of(model)->kernels();
    return un_structure_of(model) == &un_pairwise ? un_pairwise_kernels_for(UNNORM_DOUBLE)
                                                  : un_block_kernels_for(UNNORM_DOUBLE);
}

unnorm_status un_family_bind(const unnorm_model *model, un_arena *arena, un_family *s,
                             un_needs *needs) {
    const double *theta = un_values(model, FAMILY_THETA);
    if (un_structure_of(model)->bind) {
        UN_TRY(bind_common(model, theta, arena, s));
        return un_structure_of(model)->bind(model, arena, s, needs);
    }
    if (un_structure_of(model) != &un_pairwise)
        return un_bind_blocks(model, theta, arena, s, needs);
    UN_TRY(bind_common(model, theta, arena, s));
    const int64_t side = model->sizes[FAMILY_N_LINKS];
    double *couplings = un_matrix(arena, side, side);
    UN_TRY(arena->status);
    un_spread_pairs(&s->pairs, theta, s->pairs.c, couplings);
    s->couplings = couplings;
    *needs = (un_needs){.flops_per_row = 4 * (double)side * (double)(side + 20),
                        .panels = s->n_private + 2 * side + 3,
                        .reals = side * side};
    return UNNORM_OK;
}

static const double *own_statistics(const void *state, const un_tile *tile) {
    return (const double *)tile->scratch + ((const un_family *)state)->values_at * tile->lanes;
}

static unnorm_status bind(const unnorm_model *model, unnorm_precision precision, un_arena *arena,
                          un_energy *energy) {
    (void)precision;
    if (un_spec_of(model)->bind)
        return un_spec_of(model)->bind(model, arena, energy);
    un_family *s = un_take(arena, 1, sizeof *s);
    UN_TRY(arena->status);
    *energy = kernels_of(model)->energy;
    energy->state = s;
    if (un_family_of(model) == UN_CUSTOM_STATISTICS)
        energy->statistics = own_statistics;
    UN_TRY(un_family_bind(model, arena, s, &energy->needs));
    s->along_axes = true;
    return UNNORM_OK;
}

/* J = E Σⱼ [h′ψⱼ + h (∂ⱼψⱼ + ψⱼ²/2)] */
static unnorm_status sum_loss(const unnorm_model *model, un_view *view,
                              const un_space *weight_space, const double *caps, double *loss,
                              double *gradient) {
    UN_ARENA(arena);
    un_family s;
    un_summand summand = {.add = kernels_of(model)->score_matching, .state = &s};
    UN_TRY(un_family_bind(model, &arena, &s, &summand.needs));
    if (weight_space) {
        s.weight_space = weight_space;
        s.weight.power = 2;
        s.caps = caps;
    }
    s.is_fitting = true;
    s.with_gradient = gradient != NULL;
    summand.length = 1 + (gradient ? s.n_statistics : 0);
    double *means = un_vector(&arena, summand.length);
    UN_TRY(arena.status);
    UN_TRY(un_sum_rows(view, &summand, means));
    *loss = means[0];
    if (gradient)
        un_copy(s.n_statistics, means + 1, gradient);
    return UNNORM_OK;
}

static unnorm_status score_matching(const unnorm_model *model, un_view *view, double *loss,
                                    double *gradient) {
    return sum_loss(model, view, NULL, NULL, loss, gradient);
}

/* A weight that is the square of a length gives the same loss in z as in x. */
static unnorm_status hyvarinen_score(const unnorm_model *model, un_view *view,
                                     const un_interval *ends, const double *spreads, double *loss) {
    UN_ARENA(arena);
    const double *shift = un_values(model, FAMILY_SHIFT), *scale = un_values(model, FAMILY_SCALE);
    double *caps = un_vector(&arena, view->n_cols);
    un_space *weight_space = NULL;
    UN_TRY(un_raw_space(model, &arena, &weight_space));
    for (int64_t j = 0; j < view->n_cols; j++)
        caps[j] = spreads[j] * scale[j];
    un_space_restrict(weight_space, ends);
    un_space_map(weight_space, shift, scale);
    return sum_loss(model, view, weight_space, caps, loss, NULL);
}

const un_energy_ops un_family_energy = {.bind = bind,
                                        .score_matching = score_matching,
                                        .hyvarinen_score = hyvarinen_score,
                                        .warn_unless_smooth = un_family_warn_unless_smooth,
                                        .find_divergence = un_family_find_divergence};

static double loss_scale(const unnorm_model *model) {
    const un_boundary_weight weight = un_family_weight(model);
    return fmin(pow(weight.cap, weight.power), 1);
}

const un_optimizer_hints un_family_hints = {
    .holds = un_concentration_holds, .tolerance = 1e-7, .loss_scale = loss_scale};
