/* An exponential family's score-matching loss as a quadratic form:
 *
 *     Gⱼ = E h tⱼtⱼᵀ        qⱼ = −E [h (bⱼtⱼ + tⱼⱼ) + h′tⱼ]
 */
#include "models/exponential_family/family.h"
#include "numeric/dense.h"
#include "stats/row_covariance.h"

/* Every thread holds a pass's sums, so large forms take several passes of about this length. */
static const int64_t SUMS_PER_PASS = INT64_C(1) << 21;

static bool is_pairwise(const unnorm_model *model) {
    return un_structure_of(model) == &un_pairwise || un_spec_of(model)->terms & UN_QUADRATIC_TERMS;
}

/* From the sums of add_blocks, in which any b is a last statistic whose coefficient is 1. */
static void read_block(const un_family *s, const double *sums, int64_t block, un_quadratic *form) {
    const int64_t side = s->side, n_terms = side + s->has_base;
    const double *base = sums + side * n_terms, *row = sums + n_terms * n_terms;
    double *gram = un_gram(form, block);
    for (int64_t a = 0; a < side; a++) {
        for (int64_t b = 0; b <= a; b++)
            gram[a * side + b] = gram[b * side + a] = sums[a * n_terms + b];
        form->linear[block * side + a] = -row[a] - (s->has_base ? base[a] : 0);
    }
    if (s->has_base)
        form->constant += row[side] + base[side] / 2;
}

static unnorm_status sum_blocks(un_family *s, un_needs needs, un_view *view, un_quadratic *form) {
    const int64_t n_terms = s->side + s->has_base, block_length = (n_terms + 1) * n_terms;
    const int64_t per_pass = un_min(form->n_grams, un_max(SUMS_PER_PASS / block_length, 1));
    const int64_t columns_per_block = s->d / s->n_blocks;
    UN_ARENA(arena);
    double *sums = un_take_uncleared(&arena, per_pass * block_length, sizeof *sums);
    UN_TRY(arena.status);
    for (int64_t first = 0; first < form->n_grams; first += per_pass) {
        const int64_t count = un_min(per_pass, form->n_grams - first);
        s->first_column = first;
        s->end_column = first + count * columns_per_block;
        needs.flops_per_row =
            (double)(count * columns_per_block) * (double)n_terms * (double)(n_terms + 40);
        const un_summand summand = {un_block_kernels_for(UNNORM_DOUBLE)->add_blocks, s,
                                    count * block_length, needs};
        UN_TRY(un_sum_rows(view, &summand, sums));
        for (int64_t k = 0; k < count; k++)
            read_block(s, sums + k * block_length, first + k, form);
    }
    return UNNORM_OK;
}

static unnorm_status form_of(const unnorm_model *model, un_view *view, un_arena *arena,
                             un_quadratic *form) {
    if (un_structure_of(model)->form)
        return un_structure_of(model)->form(model, view, arena, form);
    un_family s;
    un_needs needs;
    UN_TRY(un_bind_blocks(model, NULL, arena, &s, &needs));
    s.is_fitting = true;
    *form = (un_quadratic){.n_parameters = s.n_statistics,
                           .n_blocks = s.n_blocks,
                           .side = s.side,
                           .parameters = s.parameters,
                           .n_grams = s.name == UN_GAUSSIAN ? 1 : s.n_blocks,
                           .n_intercepts = s.pairs.n_own - s.pairs.n_links};
    form->grams =
        un_take_uncleared(arena, un_times(form->n_grams, s.side * s.side), sizeof(double));
    form->linear = un_matrix(arena, s.n_blocks, s.side);
    UN_TRY(arena->status);
    UN_TRY(sum_blocks(&s, needs, view, form));
    /* A Gaussian's only second derivative is that of −zⱼ²/2. */
    for (int64_t j = 0; s.name == UN_GAUSSIAN && j < s.d; j++)
        form->linear[j * s.side + j] = 1;
    return UNNORM_OK;
}

static un_name name_of(const unnorm_model *model, int64_t parameter) {
    return un_structure_of(model)->name(model, parameter);
}

static un_boundary_weight weight_of(const unnorm_model *model) {
    return un_in_log_ratios(model) ? (un_boundary_weight){0} : un_family_weight(model);
}

static unnorm_status gradient_covariance(const unnorm_model *model, un_view *view,
                                         un_groups *groups, double *covariance) {
    if (view->dataset->data->only_moments)
        return un_gaussian_gradient_covariance(model, view, covariance);
    const int64_t p = model->sizes[FAMILY_N_STATISTICS];
    UN_ARENA(arena);
    double *mean = un_vector(&arena, p);
    UN_TRY(arena.status);
    un_family s;
    un_row_function gradients = {un_block_kernels_for(UNNORM_DOUBLE)->row_gradients, &s, p};
    if (un_structure_of(model)->kernels) {
        gradients.apply = un_structure_of(model)->kernels()->row_gradients;
        UN_TRY(un_family_bind(model, &arena, &s, &gradients.needs));
        gradients.needs.panels += p + s.d;
    } else {
        UN_TRY(un_bind_blocks(model, un_values(model, FAMILY_THETA), &arena, &s, &gradients.needs));
    }
    return un_row_covariance(view, &gradients, groups, mean, covariance);
}

static unnorm_status find_errors(unnorm_model *model, un_view *view, bool *found) {
    *found = un_family_of(model) == UN_GAUSSIAN;
    return *found ? un_gaussian_errors(model, view) : UNNORM_OK;
}

static unnorm_status keep(unnorm_model *model, int array, const double *values) {
    UN_TRY(un_make_array(model, array));
    un_copy(un_length(model, array), values, un_values(model, array));
    return UNNORM_OK;
}

static unnorm_status keep_path(unnorm_model *model, const un_path *path) {
    UN_TRY(un_set_size(model, FAMILY_PATH_LENGTH, path->length));
    UN_TRY(keep(model, FAMILY_PENALTY, path->penalties + path->chosen));
    UN_TRY(keep(model, FAMILY_PATH_PENALTIES, path->penalties));
    UN_TRY(keep(model, FAMILY_PATH_EBIC, path->ebic));
    UN_TRY(keep(model, FAMILY_PATH_EDGES, path->n_edges));
    return keep(model, FAMILY_ENTRY_PENALTIES, path->entry_penalties);
}

const un_quadratic_ops un_family_quadratic = {
    .array = FAMILY_THETA,
    .form = form_of,
    .is_pairwise = is_pairwise,
    .weight = weight_of,
    .name = name_of,
    .gradient_covariance = gradient_covariance,
    .keep_errors = un_family_keep_errors,
    .find_errors = find_errors,
    .keep_path = keep_path,
};
