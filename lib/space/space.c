#include "space/space.h"

#include "space/line.h"

un_declaration un_declare(un_domain_id id) {
    return (un_declaration){id, un_named_domains[id].ends};
}

/* From the end of the list, so that the whole line is "real". */
const char *un_name_declaration(un_declaration declaration) {
    const un_domain_type *type = un_named_domains[declaration.id].type;
    for (int id = UN_N_DOMAINS - 1; id >= 0; id--) {
        const un_named_domain *named = &un_named_domains[id];
        if (named->type == type && (type->states || (named->ends.lower == declaration.ends.lower &&
                                                     named->ends.upper == declaration.ends.upper)))
            return named->name;
    }
    return NULL;
}

unnorm_status un_give_ends(un_declaration *declaration, double lower, double upper) {
    const un_named_domain *named = &un_named_domains[declaration->id];
    if (!named->type->takes_ends && !(isnan(lower) && isnan(upper)))
        return UN_FAIL(UNNORM_ERROR_ARGUMENT, "the domain '%s' has no ends to give", named->name);
    if (declaration->id == UN_DOMAIN_INTERVAL && isnan(lower) && isnan(upper))
        return UN_FAIL(UNNORM_ERROR_ARGUMENT, "the domain 'interval' needs its ends");
    declaration->ends.lower = isnan(lower) ? named->ends.lower : lower;
    declaration->ends.upper = isnan(upper) ? named->ends.upper : upper;
    return UNNORM_OK;
}

void un_add_columns(un_domain_id id, int64_t n_cols, un_column_counts *counts) {
    const un_domain domain = {un_named_domains[id].type};
    counts->continuous += domain.type->tangents ? n_cols : 0;
    counts->discrete += domain.type->states ? n_cols : 0;
    counts->given += un_is_given(&domain) ? n_cols : 0;
    counts->flat += un_is_flat(&domain) ? n_cols : 0;
    counts->real += domain.type->is_real ? n_cols : 0;
    counts->unbounded += domain.type->states && domain.type->states->is_unbounded ? n_cols : 0;
}

static un_domain domain_of(un_declaration declared) {
    const un_domain_type *type = un_named_domains[declared.id].type;
    const bool is_line = declared.ends.lower == -INFINITY && declared.ends.upper == INFINITY;
    return (un_domain){.type = type->is_real && is_line ? &un_line : type,
                       .ends = declared.ends,
                       .boundary = UN_WHOLE_LINE,
                       .states = UN_WHOLE_LINE};
}

static unnorm_status add_domain(un_space *space, const un_declaration *declared, int64_t first,
                                int64_t *columns) {
    un_domain *domain = &space->domains[space->n_domains++];
    *domain = domain_of(declared ? declared[first] : un_declare(UN_DOMAIN_REAL));
    domain->columns = columns;
    const un_domain_type *type = domain->type;
    for (int64_t j = first; j < (declared && type->is_joint ? space->n_cols : first + 1); j++) {
        if (j == first || un_named_domains[declared[j].id].type == type) {
            if (declared && !type->takes_ends &&
                !(declared[j].ends.lower == -INFINITY && declared[j].ends.upper == INFINITY))
                return UN_FAIL(UNNORM_ERROR_ARGUMENT, "column %" PRId64 " is %s, and has no ends",
                               j, type->noun);
            columns[domain->width++] = j;
            space->of_column[j] = domain;
            un_add_columns(declared ? declared[j].id : UN_DOMAIN_REAL, 1, &space->counts);
        }
    }
    space->is_constrained |= type->contains != NULL;
    space->normalizes |= type->normalizes;
    if (!(domain->ends.lower < domain->ends.upper))
        return UN_FAIL(UNNORM_ERROR_ARGUMENT,
                       "the domain of column %" PRId64 " runs from %g to %g; it must rise", first,
                       domain->ends.lower, domain->ends.upper);
    return type->open ? type->open(domain) : UNNORM_OK;
}

unnorm_status un_space_make(int64_t n_cols, const un_declaration *columns, un_arena *arena,
                            un_space **space) {
    un_space *made = *space = un_take(arena, 1, sizeof *made);
    un_domain *domains = un_take(arena, n_cols, sizeof *domains);
    un_domain **of_column = un_take(arena, n_cols, sizeof(un_domain *));
    int64_t *indices = un_take(arena, n_cols, sizeof *indices);
    UN_TRY(arena->status);
    *made = (un_space){.n_cols = n_cols, .domains = domains, .of_column = of_column};
    for (int64_t j = 0; j < n_cols; j++) {
        if (of_column[j])
            continue;
        UN_TRY(add_domain(made, columns, j, indices));
        indices += domains[made->n_domains - 1].width;
    }
    return UNNORM_OK;
}

static bool is_a_point(const un_domain *domain) {
    return domain->type->is_joint && domain->width == 1;
}

unnorm_status un_space_check_complete(const un_space *space) {
    const un_list alone = un_space_describe(space, is_a_point);
    if (alone.text[0])
        return UN_FAIL(UNNORM_ERROR_ARGUMENT, "only %s, which takes two columns or more",
                       alone.text);
    if (space->counts.given == space->n_cols)
        return UN_FAIL(UNNORM_ERROR_ARGUMENT, "every column is given, so none is left to model");
    return UNNORM_OK;
}

static un_interval mapped(un_interval interval, double shift, double scale) {
    return (un_interval){(interval.lower - shift) * scale, (interval.upper - shift) * scale};
}

void un_space_map(un_space *space, const double *shift, const double *scale) {
    for (un_domain *domain = space->domains; domain < space->domains + space->n_domains; domain++) {
        const int64_t j = domain->columns[0];
        domain->ends = mapped(domain->ends, shift ? shift[j] : 0, scale ? scale[j] : 1);
        domain->boundary = mapped(domain->boundary, shift ? shift[j] : 0, scale ? scale[j] : 1);
    }
}

void un_space_restrict(un_space *space, const un_interval *ends) {
    for (int64_t j = 0; j < space->n_cols; j++) {
        un_domain *domain = space->of_column[j];
        if (un_is_flat(domain)) {
            domain->type = un_named_domains[UN_DOMAIN_INTERVAL].type;
            domain->ends = ends[j];
        }
    }
}

void un_space_find_point(const un_space *space, double *row) {
    for (int64_t j = 0; j < space->n_cols; j++) {
        const un_interval boundary = un_boundary_of(space, j);
        const double margin = fmin(1, un_width(boundary) / 2);
        row[j] = fmin(fmax(1, boundary.lower + margin), boundary.upper - margin);
    }
    un_space_retract(space, un_row_cells(row, 1, space->n_cols));
}

int64_t un_place_in_domain(const un_domain *domain, int64_t j) {
    int64_t k = 0;
    while (domain->columns[k] != j)
        k++;
    return k;
}

const un_domain *un_space_find_violation(const un_space *space, const double *row) {
    const un_cells cells = un_row_cells(row, 1, space->n_cols);
    UN_FOR_EACH_DOMAIN (domain, space)
        if (domain->type->contains && !domain->type->contains(domain, cells))
            return domain;
    return NULL;
}

void un_space_retract(const un_space *space, un_cells rows) {
    UN_FOR_EACH_DOMAIN (domain, space)
        if (domain->type->retract)
            domain->type->retract(domain, rows);
}

void un_space_normalize(const un_space *space, un_cells rows) {
    UN_FOR_EACH_DOMAIN (domain, space)
        if (domain->type->normalizes)
            domain->type->retract(domain, rows);
}

void un_space_move(const un_space *space, un_cells rows, un_cells steps) {
    UN_FOR_EACH_DOMAIN (domain, space) {
        const un_tangent_ops *tangents = domain->type->tangents;
        if (tangents && tangents->move) {
            tangents->move(domain, rows, steps);
            continue;
        }
        const double *from = un_at(domain, rows, 0, 0), share = tangents != NULL;
        double *to = un_at(domain, steps, 0, 0);
        for (int64_t i = 0; i < rows.n_rows; i++)
            to[i * steps.row_stride] = from[i * rows.row_stride] + share * to[i * steps.row_stride];
    }
}

void un_space_project(const un_space *space, un_cells rows, un_cells gradients) {
    UN_FOR_EACH_DOMAIN (domain, space) {
        const un_tangent_ops *tangents = domain->type->tangents;
        if (tangents && tangents->project)
            tangents->project(domain, rows, gradients);
        for (int64_t i = 0; !tangents && i < rows.n_rows; i++)
            *un_at(domain, gradients, i, 0) = 0;
    }
}

void un_space_units(const un_space *space, int64_t j, double mean, double deviation, double *shift,
                    double *scale) {
    const un_domain *domain = space->of_column[j];
    *shift = 0;
    *scale = 1;
    if (domain->type->units)
        domain->type->units(domain, mean, deviation, shift, scale);
}

unnorm_status un_space_resolve_states(un_space *space, const un_interval *ranges) {
    for (int id = 0; id < UN_N_DOMAINS; id++) {
        const un_domain_type *type = un_named_domains[id].type;
        un_interval shared = {INFINITY, -INFINITY};
        for (int64_t j = 0; type->states && j < space->n_cols; j++)
            if (space->of_column[j]->type == type)
                shared = (un_interval){fmin(shared.lower, ranges[j].lower),
                                       fmax(shared.upper, ranges[j].upper)};
        for (int64_t j = 0; type->states && j < space->n_cols; j++)
            if (space->of_column[j]->type == type)
                UN_TRY(type->states->resolve(space->of_column[j], ranges[j], shared));
    }
    return UNNORM_OK;
}

static bool lacks_states(const un_domain *domain) {
    return domain->type->states && isinf(un_width(domain->states));
}

unnorm_status un_space_check_states(const un_space *space) {
    const un_list lacking = un_space_describe(space, lacks_states);
    if (lacking.text[0])
        return UN_FAIL(UNNORM_ERROR_STATE,
                       "%s, and its states are not known yet; fit the model, or declare the least "
                       "and the greatest",
                       lacking.text);
    return UNNORM_OK;
}

un_list un_space_describe(const un_space *space, bool (*matches)(const un_domain *domain)) {
    un_list text = {0};
    UN_FOR_EACH_DOMAIN (domain, space)
        if (!text.text[0] && matches(domain))
            un_list_add(&text, "column %" PRId64 " is %s", domain->columns[0], domain->type->noun);
    return text;
}
