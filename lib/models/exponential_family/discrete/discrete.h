/* What the Ising and Potts families share. Their coefficients are laid out as core/graph.h says. An
 * Ising column's one feature is its value, and a Potts column has an indicator for each state. */
#ifndef UN_MODELS_EXPONENTIAL_FAMILY_DISCRETE_DISCRETE_H
#define UN_MODELS_EXPONENTIAL_FAMILY_DISCRETE_DISCRETE_H

#include "core/graph.h"
#include "models/exponential_family/family.h"

static inline int64_t un_features_of(const unnorm_model *model) {
    return model->sizes[FAMILY_N_COLUMN_FEATURES];
}

/* Sets the sizes that follow from q. */
unnorm_status un_set_graph_sizes(unnorm_model *model, int64_t q);

/* The columns j ≤ k and the features a and b of a statistic; j = k for a field. */
typedef struct un_graph_place {
    int64_t j, k, a, b;
} un_graph_place;

un_graph_place un_find_graph_place(const unnorm_model *model, int64_t statistic);

/* Builds "fields", "couplings", "coupling_strengths" and "contact_scores". */
unnorm_status un_derive_graph(unnorm_model *model,
                              double (*strength)(const unnorm_model *model, const double *block));

unnorm_status un_keep_graph_path(unnorm_model *model, const un_path *path);

/* information.c. `features` writes the q features of a column's state. */
typedef void un_features_fn(const un_domain *domain, double state, double *features);
unnorm_status un_graph_information(const unnorm_model *model, un_dataset *dataset, un_ridge ridge,
                                   un_features_fn *features, bool has_gauge,
                                   const un_information *found);

typedef struct un_ising {
    int64_t d;
    const double *fields;
    const void *couplings; /* d × d in the kernel's precision, symmetric, with a zero diagonal. */
    const double *lows;    /* Each column's state other than 1. */
    /* If few couplings are not zero: the columns that they join to each, in rising order, from
     * starts[j] on. */
    const int32_t *starts, *neighbours;
    bool edges_only; /* The gradient in other couplings than those is not wanted. */
} un_ising;

typedef struct un_ising_kernels {
    un_energy energy; /* Its functions, in double precision alone. */
    /* Adds the loss, then Σ rⱼ for each column, then the d × d Σ rⱼxₖ, where rⱼ = ∂loss/∂hⱼ. */
    un_add_fn *pseudo_likelihood;
} un_ising_kernels;

UN_KERNEL_TABLE(un_ising_kernels);

enum {
    UN_POTTS_PADDING = 8, /* A row of a table is a multiple of this long, to fill whole vectors. */
    UN_POTTS_GROUP = 8    /* Columns are taken this many at a time, whose tables stay in cache. */
};

/* The conditional of one column, on the rows of a tile. A table has a row for each state of each
 * column, then one of zeros, and in it an entry for each state of this column. */
typedef struct un_potts_column {
    int64_t n_rows, n_groups, row_length, q;
    /* n_groups × n_rows × UN_POTTS_GROUP: where in a table the state of each cell has its row. */
    const int32_t *places;
    const double *weights;
    const double *states; /* The column's own, in each row, counted from `first_state`. */
    double first_state;
    const double *field, *couplings; /* One such row, and a table. */
    double *residuals;               /* Work: n_rows such rows. */
    double *field_gradient, *coupling_gradient;
} un_potts_column;

typedef struct un_potts_kernels {
    /* Returns the loss, and adds to the gradients. */
    double (*conditional)(const un_potts_column *column);
} un_potts_kernels;

UN_KERNEL_TABLE(un_potts_kernels);

/* potts_loss.c */
un_view un_potts_view(un_dataset *dataset, unnorm_precision enough);
unnorm_status un_potts_pseudo_likelihood(const unnorm_model *model, un_view *view,
                                         const double *fields, const double *couplings,
                                         bool edges_only, double *result);

/* The code of the first state. */
static inline double un_potts_first_state(const unnorm_model *model) {
    return un_values(model, FAMILY_STATES) ? un_values(model, FAMILY_STATES)[0] : 0;
}

#endif
