/* What a domain contributes to the kernel Stein test.
 *
 * Each direction k of the space has an operator Aₖg = aₖg + Vₖ·∇g, with aₖ = Vₖ·ψ + div Vₖ for a
 * vector field Vₖ that never leaves the domain. A discrete domain takes differences instead. Either
 * way Aₖg has mean 0 under the model, and so has the Stein kernel h(x, y) = Σₖ AₖˣAₖʸ κ(x, y).
 *
 * The base kernel is κ = eᴱ/√u, with u = 1 + |φ(x) − φ(y)|² in standardised coordinates φ. Each
 * domain adds to u or to E. It writes a few features of each row, and names the form in which the
 * features of two rows are combined. */
#ifndef UN_SPACE_STEIN_H
#define UN_SPACE_STEIN_H

#include "numeric/dispatch.h"
#include "space/domain.h"

/* With the features of each, in order. stein_kernels.c gives the terms. */
typedef enum un_stein_form {
    UN_STEIN_LINE,     /* φ, a */
    UN_STEIN_WEIGHTED, /* φ, a, m, where V = m ∂/∂φ */
    UN_STEIN_CIRCLE,   /* cos θ/σ, sin θ/σ, a, σ */
    UN_STEIN_SIMPLEX,  /* For each share: φ = x/σ, a, m, σ, where Vₖ = mₖσₖ(eₖ − x) */
    UN_STEIN_SPHERE,   /* λ; then for each column: x, a */
    UN_STEIN_STATES, /* x; then for each state: [x is that state] − its conditional probability */
    UN_STEIN_STEPS   /* x, the rates of a step up and down, λ */
} un_stein_form;

/* Panels for a tile of rows, in the data's coordinates, and what is known of all the rows. */
typedef struct un_stein_rows {
    un_cells x, scores;
    const double *energies;         /* Of a discrete domain: f at each neighbour. */
    const double *mean, *deviation; /* Of every column. */
    const double *statistics;       /* The means that the domain asked for. */
    double decay;                   /* What E loses for a typical change in a discrete column. */
} un_stein_rows;

typedef struct un_stein_ops {
    un_stein_form form;
    /* Writes the panel of features, which has as many lanes as there are rows. */
    void (*features)(const un_domain *domain, const un_stein_rows *rows, double *features);
    un_domain_statistics statistics; /* Optional. */
    /* Of a discrete domain: the states, x among them, at which it needs f. */
    int64_t (*n_neighbours)(const un_domain *domain);
    double (*neighbour)(const un_domain *domain, double x, int64_t k);
} un_stein_ops;

/* A run of like domains, whose features follow one another. */
typedef struct un_stein_term {
    un_stein_form form;
    int64_t n_domains;
    int64_t width; /* The columns of each, or its neighbours. */
} un_stein_term;

static inline un_stein_term un_stein_term_of(const un_domain *domain) {
    const un_stein_ops *ops = domain->type->stein;
    return (un_stein_term){ops->form, 1,
                           ops->n_neighbours ? ops->n_neighbours(domain) : domain->width};
}

/* For each domain of the term. */
static inline int64_t un_stein_n_features(un_stein_term term) {
    static const int64_t fixed_and_each[][2] = {
        [UN_STEIN_LINE] = {2, 0},    [UN_STEIN_WEIGHTED] = {3, 0}, [UN_STEIN_CIRCLE] = {4, 0},
        [UN_STEIN_SIMPLEX] = {0, 4}, [UN_STEIN_SPHERE] = {1, 2},   [UN_STEIN_STATES] = {1, 1},
        [UN_STEIN_STEPS] = {4, 0}};
    return fixed_and_each[term.form][0] + fixed_and_each[term.form][1] * term.width;
}

typedef struct un_stein_kernel {
    int64_t n_terms, n_features;
    un_stein_term *terms;
    double decay;
} un_stein_kernel;

typedef struct un_stein_kernels {
    /* Writes h(x, y) for one row x, whose features are `stride` apart, and each lane of a panel. */
    void (*pairs)(const un_stein_kernel *kernel, const void *x, int64_t stride, const void *panel,
                  int64_t lanes, void *h);
    /* Writes h(y, y) for each lane. */
    void (*diagonal)(const un_stein_kernel *kernel, const void *panel, int64_t lanes, void *h);
} un_stein_kernels;

UN_KERNEL_TABLE(un_stein_kernels);

#endif
