#include "estimators/closed_form/lasso.h"

#include <math.h>

#include "numeric/dense.h"
#include "numeric/lapack.h"

enum {
    MOST_SWEEPS = 50,
    CRAWLING_SWEEPS = 200
};

static int64_t n_leading_of(const un_quadratic *form) {
    return form->side - form->n_intercepts;
}

static double *intercept_row(const un_lasso *lasso, int64_t block, int64_t intercept) {
    const un_quadratic *form = lasso->form;
    return lasso->intercept_rows +
           (block % form->n_grams * form->n_intercepts + intercept) * form->side;
}

/* An intercept is all but collinear with the other statistics of data that are not centred, which
 * would slow the descent. So the form is minimised over it, by a step of Gaussian elimination. */
static void eliminate(un_lasso *lasso, un_quadratic *form, int64_t intercept) {
    const int64_t side = form->side, last = n_leading_of(form) + intercept;
    for (int64_t block = 0; block < form->n_blocks; block++) {
        double *row = intercept_row(lasso, block, intercept);
        double *gram = un_gram(form, block), *q = form->linear + block * side;
        if (block < form->n_grams) {
            un_copy(last + 1, gram + last * side, row);
            for (int64_t slot = 0; slot < last; slot++) {
                un_add_scaled(last, -row[slot] / row[last], row, gram + slot * side);
                gram[slot * side + last] = 0;
            }
            un_fill(side, 0, gram + last * side);
        }
        lasso->intercept_linear[block * form->n_intercepts + intercept] = q[last];
        form->constant -= q[last] * q[last] / row[last] / 2;
        un_add_scaled(last, -q[last] / row[last], row, q);
        q[last] = 0;
    }
}

void un_lasso_profile(const un_lasso *lasso, double *covariance) {
    const int64_t side = lasso->form->side;
    for (int64_t intercept = lasso->form->n_intercepts - 1; intercept >= 0; intercept--) {
        const int64_t last = n_leading_of(lasso->form) + intercept;
        const double *row = intercept_row(lasso, 0, intercept);
        for (int64_t slot = 0; slot < last; slot++) {
            double *own = covariance + slot * side;
            un_add_scaled(last + 1, -row[slot] / row[last], covariance + last * side, own);
            un_add_scaled(last, -own[last] / row[last], row, own);
        }
    }
}

/* Back substitution, with θ in `by_slots`. */
static void restore_intercepts(const un_lasso *lasso) {
    const un_quadratic *form = lasso->form;
    for (int64_t block = 0; block < form->n_blocks; block++) {
        double *values = lasso->by_slots + block * form->side;
        for (int64_t k = 0, last = n_leading_of(form); k < form->n_intercepts; k++, last++) {
            const double *row = intercept_row(lasso, block, k);
            const double q = lasso->intercept_linear[block * form->n_intercepts + k];
            values[last] = (q - un_dot(last, row, values)) / row[last];
            lasso->theta[form->parameters[block * form->side + last]] = values[last];
        }
    }
}

static unnorm_status measure(un_lasso *lasso) {
    const un_quadratic *form = lasso->form;
    const int64_t p = form->n_parameters;
    un_gather(form, lasso->theta, lasso->by_slots);
    restore_intercepts(lasso);
    UN_TRY(un_multiply_blocks(form, lasso->by_slots));
    un_scatter(form, lasso->by_slots, lasso->gradient);
    un_add_scaled(p, -1, lasso->q, lasso->gradient);
    lasso->loss =
        form->constant +
        (un_dot(p, lasso->theta, lasso->gradient) - un_dot(p, lasso->theta, lasso->q)) / 2;
    return UNNORM_OK;
}

static void find_ends(const un_quadratic *form, un_ends *ends) {
    for (int64_t i = 0; i < form->n_parameters; i++)
        ends[i] = (un_ends){.block = {-1, -1}};
    for (int32_t block = 0; block < form->n_blocks; block++) {
        for (int32_t slot = 0; slot < form->side; slot++) {
            un_ends *e = &ends[form->parameters[block * form->side + slot]];
            const int end = e->block[0] >= 0;
            e->block[end] = block;
            e->slot[end] = slot;
        }
    }
}

static void find_scales(un_lasso *lasso) {
    const un_quadratic *form = lasso->form;
    lasso->least_scale = 1;
    for (int64_t i = 0; i < form->n_parameters; i++)
        lasso->scales[i] = lasso->ends[i].block[1] >= 0;
    for (int64_t slot = 0; un_is_dense(form) && slot < n_leading_of(form); slot++) {
        const double scale = sqrt(form->grams[slot * (form->side + 1)]);
        lasso->scales[form->parameters[slot]] = scale;
        lasso->least_scale = fmin(lasso->least_scale, scale);
    }
}

unnorm_status un_lasso_start(un_lasso *lasso, un_quadratic *form, double *theta, un_arena *arena) {
    const int64_t p = form->n_parameters, n_slots = form->n_blocks * form->side;
    *lasso = (un_lasso){
        .form = form,
        .ends = un_take_uncleared(arena, p, sizeof(un_ends)),
        .theta = theta,
        .q = un_vector(arena, p),
        .scales = un_vector(arena, p),
        .gradient = un_vector(arena, p),
        .intercept_rows = un_matrix(arena, form->n_grams * form->n_intercepts, form->side),
        .intercept_linear = un_matrix(arena, form->n_blocks, form->n_intercepts),
        .members = un_take_uncleared(arena, p, sizeof(un_member)),
        .counts = un_take(arena, form->n_blocks, sizeof(int32_t)),
        .slots = un_take_uncleared(arena, n_slots, sizeof(int32_t)),
        .by_slots = un_vector(arena, n_slots),
    };
    UN_TRY(arena->status);
    find_ends(form, lasso->ends);
    for (int64_t intercept = form->n_intercepts - 1; intercept >= 0; intercept--)
        eliminate(lasso, form, intercept);
    find_scales(lasso);
    un_scatter(form, form->linear, lasso->q);
    return measure(lasso);
}

static double violation_of(const un_lasso *lasso, int64_t i, double alpha) {
    if (!un_is_edge(lasso, i))
        return fabs(lasso->gradient[i]);
    const double gradient = lasso->gradient[i] / lasso->scales[i];
    if (lasso->theta[i] == 0)
        return fabs(gradient) - 2 * alpha;
    return fabs(gradient + copysign(2 * alpha, lasso->theta[i]));
}

double un_lasso_violation(const un_lasso *lasso, double alpha) {
    double worst = 0;
    for (int64_t i = 0; i < lasso->form->n_parameters; i++) {
        const double violation = violation_of(lasso, i, alpha);
        worst = violation > worst ? violation : worst;
    }
    return worst;
}

double un_lasso_objective(const un_lasso *lasso, double alpha) {
    double length = 0;
    for (int64_t i = 0; i < lasso->form->n_parameters; i++)
        if (lasso->theta[i] != 0 && un_is_edge(lasso, i))
            length += 2 * lasso->scales[i] * fabs(lasso->theta[i]);
    return lasso->loss + (length > 0 ? alpha * length : 0);
}

static void enlist(un_lasso *lasso, int32_t parameter) {
    const un_ends *e = &lasso->ends[parameter];
    un_member *member = &lasso->members[lasso->n_members++];
    member->parameter = parameter;
    for (int end = 0; end < 2 && e->block[end] >= 0; end++) {
        member->place[end] = lasso->counts[e->block[end]]++;
        const int64_t at = e->block[end] * lasso->form->side + member->place[end];
        lasso->slots[at] = e->slot[end];
        lasso->by_slots[at] = lasso->theta[parameter];
    }
}

/* Admits the edges at zero whose violation exceeds `threshold`, and returns how many they are. */
static int64_t choose_members(un_lasso *lasso, double alpha, double threshold) {
    const un_quadratic *form = lasso->form;
    int64_t n_new = 0;
    lasso->n_members = 0;
    for (int64_t block = 0; block < form->n_blocks; block++)
        lasso->counts[block] = 0;
    for (int32_t i = 0; i < form->n_parameters; i++) {
        const bool is_idle = lasso->theta[i] == 0 && un_is_edge(lasso, i);
        if (is_idle ? violation_of(lasso, i, alpha) > threshold
                    : lasso->ends[i].slot[0] < n_leading_of(form)) {
            enlist(lasso, i);
            n_new += is_idle;
        }
    }
    return n_new;
}

/* Minimises over one parameter, in both its blocks at once, and returns the gradient it removed. */
static double update(const un_lasso *lasso, const un_member *member, double alpha) {
    const int64_t i = member->parameter;
    double curvature = 0;
    const double gradient =
        un_member_product(lasso, member, lasso->by_slots, &curvature) - lasso->q[i];
    const double before = un_member_value(lasso, member), pull = curvature * before - gradient;
    const double surplus = fabs(pull) - un_penalty_slope(lasso, i, alpha);
    const double after = surplus > 0 ? copysign(surplus, pull) / curvature : 0;
    un_member_store(lasso, member, after, lasso->by_slots);
    return fabs(after - before) * curvature / (un_is_edge(lasso, i) ? lasso->scales[i] : 1);
}

static void shuffle(const un_lasso *lasso, un_random *random) {
    for (int64_t k = lasso->n_members - 1; k > 0; k--) {
        un_member *other = &lasso->members[un_random_below(random, k + 1)];
        const un_member held = *other;
        *other = lasso->members[k];
        lasso->members[k] = held;
    }
}

/* Statistics of positive data all correlate, and there a fixed order converges far more slowly.
 * Returns whether the sweeps crawl: at their latest rate, the tolerance is many more away. */
static bool sweep(un_lasso *lasso, double alpha, double tolerance) {
    un_random random = un_random_seeded(0);
    double largest = 0, halfway = 0;
    for (int done = 1; done <= MOST_SWEEPS; done++) {
        largest = 0;
        shuffle(lasso, &random);
        for (int64_t k = 0; k < lasso->n_members; k++)
            largest = fmax(largest, update(lasso, &lasso->members[k], alpha));
        lasso->effort += un_sweep_effort(lasso);
        if (largest <= tolerance / 2)
            return false;
        halfway = 2 * done == MOST_SWEEPS ? largest : halfway;
    }
    return largest * pow(largest / halfway, 2.0 * CRAWLING_SWEEPS / MOST_SWEEPS) > tolerance;
}

unnorm_status un_lasso_descend(un_lasso *lasso, double alpha, double tolerance) {
    /* Far from the solution most violations are passing, and a sweep's cost is quadratic. */
    const int64_t n_new = choose_members(lasso, alpha, 0);
    if (n_new > 2 * (lasso->n_members - n_new) + 8 * un_n_nodes(lasso->form)) {
        const double threshold = un_lasso_violation(lasso, alpha) / 3;
        choose_members(lasso, alpha, threshold);
        tolerance = fmax(tolerance, threshold / 10);
    }
    if (sweep(lasso, alpha, tolerance))
        UN_TRY(un_lasso_newton(lasso, alpha, tolerance * lasso->least_scale));
    for (int64_t k = 0; k < lasso->n_members; k++)
        lasso->theta[lasso->members[k].parameter] = un_member_value(lasso, &lasso->members[k]);
    return measure(lasso);
}

/* From the working set alone. Eliminating an intercept took q²/2G from its block. */
static double block_loss(const un_lasso *lasso, int64_t block, const double *excess) {
    const un_quadratic *form = lasso->form;
    const int64_t side = form->side, count = lasso->counts[block];
    const int32_t *slots = lasso->slots + block * side;
    const double *values = lasso->by_slots + block * side;
    double loss = 0;
    for (int64_t k = 0; k < count; k++) {
        const double *row = un_gram(form, block) + slots[k] * side;
        const double product = un_sparse_dot(count, row, slots, values) -
                               excess[block % form->n_grams * side + slots[k]] * values[k];
        loss += values[k] * (product / 2 - form->linear[block * side + slots[k]]);
    }
    for (int64_t k = 0; k < form->n_intercepts; k++)
        loss -= pow(lasso->intercept_linear[block * form->n_intercepts + k], 2) /
                intercept_row(lasso, block, k)[n_leading_of(form) + k] / 2;
    return loss;
}

/* Minimises one block alone over its part of the working set. A joint refit would trade one block's
 * loss against another's, without limit where columns are collinear. */
static void refit_block(const un_lasso *lasso, int64_t block, double *factor) {
    const int64_t side = lasso->form->side, count = lasso->counts[block];
    const int32_t *slots = lasso->slots + block * side;
    const double *gram = un_gram(lasso->form, block);
    double *values = lasso->by_slots + block * side;
    for (int64_t s = 0; s < count; s++)
        for (int64_t t = 0; t < count; t++)
            factor[s * count + t] = gram[slots[s] * side + slots[t]];
    if (un_cholesky(count, factor) < count)
        return;
    for (int64_t s = 0; s < count; s++)
        values[s] = lasso->form->linear[block * side + slots[s]];
    un_cholesky_solve(count, factor, 1, values);
}

unnorm_status un_lasso_block_losses(un_lasso *lasso, bool refit, const double *excess,
                                    double *losses) {
    choose_members(lasso, 0, INFINITY);
    int64_t most = 0;
    for (int64_t block = 0; refit && block < lasso->form->n_blocks; block++)
        most = un_max(most, lasso->counts[block]);
    UN_ARENA(arena);
    double *factor = un_matrix(&arena, most, most);
    UN_TRY(arena.status);
    for (int64_t block = 0; block < lasso->form->n_blocks; block++) {
        if (refit)
            refit_block(lasso, block, factor);
        losses[block] = block_loss(lasso, block, excess);
    }
    return UNNORM_OK;
}
