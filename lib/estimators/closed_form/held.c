/* Single parameters that a fit holds. */
#include "core/parameters.h"
#include "estimators/closed_form/closed_form.h"
#include "numeric/dense.h"

static unnorm_status unshare_gram(un_quadratic *form, un_arena *arena) {
    const int64_t size = form->side * form->side;
    double *grams = un_take_uncleared(arena, un_times(form->n_blocks, size), sizeof(double));
    UN_TRY(arena->status);
    for (int64_t block = 0; block < form->n_blocks; block++)
        un_copy(size, form->grams, grams + block * size);
    form->grams = grams;
    form->n_grams = form->n_blocks;
    return UNNORM_OK;
}

/* The slot's terms with the others become linear in them, and its own becomes G (θ − value)²/2. */
static void hold_slot(un_quadratic *form, int64_t block, int64_t slot, double value) {
    const int64_t side = form->side;
    double *gram = un_gram(form, block), *linear = form->linear + block * side;
    const double own = gram[slot * (side + 1)], bend = own > 0 ? own : 1;
    form->constant += value * (value * (own + bend) / 2 - linear[slot]);
    un_add_scaled(side, -value, gram + slot * side, linear);
    for (int64_t other = 0; other < side; other++)
        gram[slot * side + other] = gram[other * side + slot] = 0;
    gram[slot * (side + 1)] = bend;
    linear[slot] = bend * value;
}

unnorm_status un_hold_in_form(const un_fit *fit, un_quadratic *form, un_arena *arena) {
    const un_held held = un_held_of(fit->model);
    if (held.count == 0)
        return UNNORM_OK;
    if (form->n_grams < form->n_blocks)
        UN_TRY(unshare_gram(form, arena));
    for (int64_t i = 0; i < form->n_blocks * form->side; i++)
        if (un_is_held(held, form->parameters[i]))
            hold_slot(form, i / form->side, i % form->side, un_theta(fit)[form->parameters[i]]);
    return UNNORM_OK;
}
