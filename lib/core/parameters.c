#include "core/parameters.h"

#include <math.h>
#include <string.h>

#include "core/optimizer.h"
#include "numeric/dense.h"
#include "numeric/interval.h"

/* One array that the optimiser moves, and its place in both vectors. */
typedef struct part {
    int array;
    un_constraint constraint;
    double *values;
    const double *bounds;
    int64_t length, n_cols;
    int64_t offset, free_offset;
    un_held left_out; /* Only of an array with no constraint. */
} part;

#define BEFORE_FIRST_PART ((part){.array = -1})

bool un_is_free(const unnorm_model *model, int array) {
    const un_optimizer_hints *hints = model->kind->optimizer;
    return !un_is_fixed(model, array) && !(hints && hints->holds && hints->holds(model, array));
}

un_held un_held_of(const unnorm_model *model) {
    for (int i = 0; model->kind->arrays[i].name; i++)
        if (un_values(model, i) && model->kind->arrays[i].optional &&
            strcmp(model->kind->arrays[i].name, "held") == 0)
            return (un_held){un_length(model, i), un_values(model, i)};
    return (un_held){0};
}

bool un_is_held(un_held held, int64_t k) {
    for (int64_t i = 0; i < held.count; i++)
        if (held.indices[i] == (double)k)
            return true;
    return false;
}

bool un_has_fixed_array(const unnorm_model *model) {
    for (int i = 0; model->kind->arrays[i].name; i++)
        if (model->kind->arrays[i].role == UN_PARAMETER && un_length(model, i) > 0 &&
            !un_is_free(model, i))
            return true;
    return false;
}

/* Past the last part, the offsets are the lengths of the vectors. */
static bool next_part(const unnorm_model *model, part *p) {
    p->offset += p->length;
    p->free_offset += p->length - p->left_out.count;
    const un_array_spec *specs = model->kind->arrays;
    for (p->array++; specs[p->array].name; p->array++) {
        if (specs[p->array].role != UN_PARAMETER)
            continue;
        p->length = un_length(model, p->array);
        if (un_is_free(model, p->array)) {
            p->constraint = specs[p->array].constraint;
            p->values = un_values(model, p->array);
            p->bounds = un_values(model, specs[p->array].original);
            p->n_cols = model->arrays[p->array].shape[1];
            p->left_out = model->kind->quadratic ? un_held_of(model) : (un_held){0};
            return true;
        }
        p->offset += p->length;
    }
    return false;
}

static part past_last_part(const unnorm_model *model) {
    part p = BEFORE_FIRST_PART;
    while (next_part(model, &p))
        continue;
    return p;
}

int64_t un_n_parameters(const unnorm_model *model) {
    return past_last_part(model).offset;
}

int64_t un_free_length(const unnorm_model *model) {
    return past_last_part(model).free_offset;
}

int64_t un_list_moved(const unnorm_model *model, int64_t *places) {
    const un_held held = un_held_of(model);
    int64_t count = 0;
    for (part p = BEFORE_FIRST_PART; next_part(model, &p);) {
        for (int64_t k = p.offset; k < p.offset + p.length; k++) {
            if (un_is_held(held, k))
                continue;
            if (places)
                places[count] = k;
            count++;
        }
    }
    return count;
}

int64_t un_free_offset(const unnorm_model *model, int array) {
    for (part p = BEFORE_FIRST_PART; next_part(model, &p);)
        if (p.array == array)
            return p.free_offset;
    return -1;
}

/* Copies between a part's entries and its stretch of the free vector, in either direction. */
static void copy_part(const part *p, const double *from, double *to, bool to_free_vector) {
    for (int64_t i = 0, first = 0; i <= p->left_out.count; i++) {
        const int64_t end = i < p->left_out.count ? un_held_index(p->left_out, i) : p->length;
        un_copy(end - first, from + (first - (to_free_vector ? 0 : i)),
                to + (first - (to_free_vector ? i : 0)));
        first = end + 1;
    }
}

static void normalize_rows(const part *p, double *rows) {
    for (int64_t i = 0; i < p->length; i += p->n_cols)
        un_scale(p->n_cols, 1 / un_norm(p->n_cols, rows + i), rows + i);
}

/* The interval that entry i must stay in. */
static un_interval interval_of(const part *p, int64_t i) {
    if (p->constraint == UN_BOUNDED && p->bounds)
        return (un_interval){p->bounds[2 * i], p->bounds[2 * i + 1]};
    return (un_interval){p->constraint == UN_POSITIVE ? 0 : -INFINITY, INFINITY};
}

static bool is_elementwise(const part *p) {
    return p->constraint != UN_FREE && p->constraint != UN_UNIT_ROWS;
}

static double to_free(const part *p, int64_t i, double value) {
    const un_interval in = interval_of(p, i);
    if (p->constraint == UN_NON_NEGATIVE)
        return sqrt(value);
    if (isinf(in.lower) && isinf(in.upper))
        return value;
    return (isinf(in.lower) ? 0 : log(value - in.lower)) -
           (isinf(in.upper) ? 0 : log(in.upper - value));
}

static double from_free(const part *p, int64_t i, double x) {
    const un_interval in = interval_of(p, i);
    if (p->constraint == UN_NON_NEGATIVE)
        return x * x;
    if (isinf(in.lower) && isinf(in.upper))
        return x;
    const double value = isinf(in.upper)   ? in.lower + exp(x)
                         : isinf(in.lower) ? in.upper - exp(-x)
                                           : in.lower + (in.upper - in.lower) / (1 + exp(-x));
    return fmin(fmax(value, nextafter(in.lower, in.upper)), nextafter(in.upper, in.lower));
}

/* The derivative of from_free. */
static double slope(const part *p, int64_t i, double x) {
    const un_interval in = interval_of(p, i);
    if (p->constraint == UN_NON_NEGATIVE)
        return 2 * x;
    if (isinf(in.lower) && isinf(in.upper))
        return 1;
    return 1 / (1 / (p->values[i] - in.lower) + 1 / (in.upper - p->values[i]));
}

void un_pack(const unnorm_model *model, double *free_vector) {
    for (part p = BEFORE_FIRST_PART; next_part(model, &p);) {
        double *x = free_vector + p.free_offset;
        copy_part(&p, p.values, x, true);
        for (int64_t i = 0; is_elementwise(&p) && i < p.length; i++)
            x[i] = to_free(&p, i, x[i]);
        if (p.constraint == UN_UNIT_ROWS)
            normalize_rows(&p, x);
    }
}

void un_unpack(unnorm_model *model, const double *free_vector) {
    for (part p = BEFORE_FIRST_PART; next_part(model, &p);) {
        copy_part(&p, free_vector + p.free_offset, p.values, false);
        for (int64_t i = 0; is_elementwise(&p) && i < p.length; i++)
            p.values[i] = from_free(&p, i, p.values[i]);
        if (p.constraint == UN_UNIT_ROWS)
            normalize_rows(&p, p.values);
    }
}

void un_free_gradient(const unnorm_model *model, const double *free_vector,
                      const double *constrained_gradient, double *free_gradient) {
    for (part p = BEFORE_FIRST_PART; next_part(model, &p);) {
        double *gradient = free_gradient + p.free_offset;
        copy_part(&p, constrained_gradient + p.offset, gradient, true);
        for (int64_t i = 0; is_elementwise(&p) && i < p.length; i++)
            gradient[i] *= slope(&p, i, free_vector[p.free_offset + i]);
        /* ∂/∂v = (I − wwᵀ) ∂/∂w / |v| */
        for (int64_t i = 0; p.constraint == UN_UNIT_ROWS && i < p.length; i += p.n_cols) {
            const double *w = p.values + i, *v = free_vector + p.free_offset + i;
            un_add_scaled(p.n_cols, -un_dot(p.n_cols, w, gradient + i), w, gradient + i);
            un_scale(p.n_cols, 1 / un_norm(p.n_cols, v), gradient + i);
        }
    }
}
