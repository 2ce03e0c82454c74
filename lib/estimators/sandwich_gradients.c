#include "estimators/sandwich_gradients.h"

#include "numeric/dense.h"
#include "stats/row_covariance.h"

/* Each row's gradient in units of the steps, from 2p stepped models or from the loss's own. */
typedef struct row_gradients {
    const sandwich *s;
    const void *context;
    un_row_function own;
    un_row_function *terms;
    unnorm_model **stepped;
} row_gradients;

static unnorm_status by_differences(const void *state, const un_tile *tile, void *outputs) {
    const row_gradients *r = state;
    double *behind = tile->scratch, *g = outputs;
    un_tile rest = *tile;
    rest.scratch = behind + tile->lanes;
    for (const un_row_function *pair = r->terms; pair < r->terms + 2 * r->s->p; pair += 2) {
        UN_TRY(pair[0].apply(pair[0].state, &rest, g));
        UN_TRY(pair[1].apply(pair[1].state, &rest, behind));
        for (int64_t i = 0; i < tile->lanes; i++, g++)
            *g = (*g - behind[i]) / 2;
    }
    return UNNORM_OK;
}

static unnorm_status by_own_function(const void *state, const un_tile *tile, void *outputs) {
    const row_gradients *r = state;
    const int64_t lanes = tile->lanes;
    double *all = tile->scratch, *g = outputs;
    un_tile rest = *tile;
    rest.scratch = all + r->own.n_outputs * lanes;
    UN_TRY(r->own.apply(r->own.state, &rest, all));
    for (int64_t k = 0; k < r->s->p; k++)
        for (int64_t i = 0; i < lanes; i++)
            g[k * lanes + i] = r->s->steps[k] * all[r->s->places[k] * lanes + i];
    return UNNORM_OK;
}

static unnorm_status bind_gradients(row_gradients *r, int sample, un_arena *arena,
                                    un_row_function *function) {
    const sandwich *s = r->s;
    const un_sampled_loss *loss = s->sampled;
    if (loss->bind_gradients)
        UN_TRY(loss->bind_gradients(r->context, sample, s->trial, constant_of(s), arena, &r->own));
    if (r->own.apply) {
        *function = (un_row_function){by_own_function, r, s->p, r->own.needs};
        function->needs.panels += r->own.n_outputs;
        return UNNORM_OK;
    }
    for (int64_t i = 0; i < 2 * s->p; i++) {
        double room = 0, constant = constant_of(s);
        UN_TRY(unnorm_model_clone(s->trial, &r->stepped[i]));
        *stepped_entry(s, i / 2, r->stepped[i], &constant, &room) +=
            i % 2 ? -s->steps[i / 2] : s->steps[i / 2];
        UN_TRY(loss->bind_terms(r->context, sample, r->stepped[i], constant, arena, &r->terms[i]));
    }
    *function = (un_row_function){by_differences, r, s->p, r->terms[0].needs};
    function->needs.flops_per_row *= 2 * (double)s->p;
    function->needs.panels++;
    return UNNORM_OK;
}

static unnorm_status apply_both(const void *state, const un_tile *tile, void *outputs) {
    const un_row_function *parts = state;
    UN_TRY(parts[0].apply(parts[0].state, tile, outputs));
    return parts[1].apply(parts[1].state, tile,
                          (double *)outputs + parts[0].n_outputs * tile->lanes);
}

/* Of the gradients of one or two losses, side by side. Only the first sample, which is the data,
 * may have groups. */
static unnorm_status find_covariance(row_gradients *losses, int n_losses, int sample,
                                     double *covariance) {
    const sandwich *s = losses->s;
    UN_ARENA(arena);
    double *mean = un_vector(&arena, n_losses * s->p);
    UN_TRY(arena.status);
    un_row_function parts[2] = {0};
    for (int i = 0; i < n_losses; i++)
        UN_TRY(bind_gradients(&losses[i], sample, &arena, &parts[i]));
    const un_needs a = parts[0].needs, b = parts[1].needs;
    const un_row_function both = {apply_both,
                                  parts,
                                  2 * s->p,
                                  {a.flops_per_row + b.flops_per_row, un_max(a.panels, b.panels),
                                   un_max(a.reals, b.reals), a.calling_thread}};
    return un_row_covariance(s->sampled->samples[sample], n_losses == 2 ? &both : parts,
                             sample ? NULL : s->groups, mean, covariance);
}

static unnorm_status add_sample(sandwich *s, int sample, double *cross) {
    const void *contexts[] = {s->sampled->context, s->sampled->criterion_context};
    const int n_losses = contexts[1] ? 2 : 1;
    const int64_t p = s->p, side = n_losses * p, last = side - p;
    UN_ARENA(arena);
    double *joint = un_matrix(&arena, side, side);
    un_row_function *terms = un_take(&arena, 2 * side, sizeof *terms);
    unnorm_model **stepped = un_take(&arena, 2 * side, sizeof(unnorm_model *));
    UN_TRY(arena.status);
    row_gradients losses[2] = {0};
    for (int64_t i = 0; i < n_losses; i++)
        losses[i] =
            (row_gradients){s, contexts[i], .terms = terms + 2 * i * p, stepped + 2 * i * p};
    const unnorm_status status = find_covariance(losses, n_losses, sample, joint);
    for (int64_t i = 0; i < 2 * side; i++)
        unnorm_model_free(stepped[i]);
    const double share = 1 / un_sample_size(s->sampled->samples[sample]->dataset, UN_FOR_INFERENCE);
    for (int64_t k = 0; k < p; k++) {
        un_add_scaled(p, share, joint + k * side, s->b + k * p);
        un_add_scaled(p, share / 2, joint + k * side + last, cross + k * p);
        un_add_scaled(p, share / 2, joint + (last + k) * side, cross + k * p);
    }
    return status;
}

unnorm_status un_sandwich_gradients(sandwich *s, double *cross) {
    for (int i = 0; i < UN_COUNT(s->sampled->samples) && s->sampled->samples[i]; i++)
        UN_TRY(add_sample(s, i, cross));
    return UNNORM_OK;
}
