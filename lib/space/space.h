/* A sample space is a product of domains, which cover each column once. */
#ifndef UN_SPACE_SPACE_H
#define UN_SPACE_SPACE_H

#include "space/list.h"

/* How many columns of each sort a space has. */
typedef struct un_column_counts {
    int64_t continuous, discrete, given;
    int64_t flat;      /* Of the continuous: those that can change alone. */
    int64_t real;      /* Of the flat: those on the line, or a part of it. */
    int64_t unbounded; /* Of the discrete: those with infinitely many states. */
} un_column_counts;

void un_add_columns(un_domain_id id, int64_t n_cols, un_column_counts *counts);

typedef struct un_space {
    int64_t n_cols, n_domains;
    un_domain *domains;    /* In the order of their first columns. */
    un_domain **of_column; /* n_cols */
    un_column_counts counts;
    bool is_constrained; /* Some finite rows are not in it. */
    bool normalizes;     /* Some domain does. */
} un_space;

#define UN_FOR_EACH_DOMAIN(domain, space)                                                          \
    for (const un_domain *domain = (space)->domains;                                               \
         (domain) < (space)->domains + (space)->n_domains; (domain)++)

/* What a model says of one column. */
typedef struct un_declaration {
    un_domain_id id;
    un_interval ends;
} un_declaration;

/* With the ends that the name implies. */
un_declaration un_declare(un_domain_id id);

/* The name that implies it, or that a discrete domain has whatever its states; otherwise NULL. */
const char *un_name_declaration(un_declaration declaration);

/* Replaces those ends, where `lower` or `upper` is not NaN. Fails if the domain has none. */
unnorm_status un_give_ends(un_declaration *declaration, double lower, double upper);

/* `columns` may be NULL, for the whole line in each. */
unnorm_status un_space_make(int64_t n_cols, const un_declaration *columns, un_arena *arena,
                            un_space **space);

/* Fails unless every joint domain has two columns or more, and some column is not given. A space
 * that is being declared a column at a time need not pass. */
unnorm_status un_space_check_complete(const un_space *space);

/* Takes a space to the coordinates z = scale ∘ (x − shift). Either may be NULL. */
void un_space_map(un_space *space, const double *shift, const double *scale);

/* For weighing rows: makes each flat domain the closed interval `ends` of its column. It is weighed
 * as one even if those are infinite, and so by the cap. */
void un_space_restrict(un_space *space, const un_interval *ends);

/* Writes some row that is well inside the space. */
void un_space_find_point(const un_space *space, double *row);

/* The place of column j among its domain's columns. */
int64_t un_place_in_domain(const un_domain *domain, int64_t j);

static inline un_interval un_boundary_of(const un_space *space, int64_t j) {
    return space->of_column[j]->boundary;
}

/* The first domain that a finite row is not in, or NULL. */
const un_domain *un_space_find_violation(const un_space *space, const double *row);

/* Moves the rows into the space; and the same for only those domains that normalise. */
void un_space_retract(const un_space *space, un_cells rows);
void un_space_normalize(const un_space *space, un_cells rows);

/* The `move` and `project` of every continuous domain. The other columns do not move, and their
 * gradients become 0. */
void un_space_move(const un_space *space, un_cells rows, un_cells steps);
void un_space_project(const un_space *space, un_cells rows, un_cells gradients);

/* The `units` of a column's domain, or 0 and 1. */
void un_space_units(const un_space *space, int64_t j, double mean, double deviation, double *shift,
                    double *scale);

/* Sets the states of the discrete domains from the range of each column. */
unnorm_status un_space_resolve_states(un_space *space, const un_interval *ranges);

/* Fails unless the states of every discrete domain are known. */
unnorm_status un_space_check_states(const un_space *space);

/* Such as "column 2 is an angle", for the first domain that `matches`; empty if there is none. */
un_list un_space_describe(const un_space *space, bool (*matches)(const un_domain *domain));

/* Rows drawn from the data, in its coordinates, for un_warn_of_support. */
typedef struct un_support_sample {
    int64_t n_rows;
    int64_t n_separate; /* How many of them can differ, since heavy rows are drawn again. */
    const double *rows;
    const double *scale; /* 1 / the spread of each column. */
} un_support_sample;

/* Warns, naming the domain that the rows have, if columns declared as flat are discrete, lie on a
 * simplex, a sphere or a plane, or end abruptly inside the domain. With `whole_rows`, for a model
 * whose estimate survives such faults, a fault counts only if every column shares it. */
unnorm_status un_warn_of_support(const un_space *space, const un_support_sample *drawn,
                                 bool whole_rows, un_warnings *warnings);

#endif
