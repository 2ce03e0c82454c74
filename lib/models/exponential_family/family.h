/* What the files of the exponential families share. A subscript j on a statistic is a derivative
 * along the space's direction j, which on a flat domain is zⱼ, and the block of column j lists the
 * statistics whose derivative there is not zero. */
#ifndef UN_MODELS_EXPONENTIAL_FAMILY_FAMILY_H
#define UN_MODELS_EXPONENTIAL_FAMILY_FAMILY_H

#include <unnorm/exponential_family.h>

#include "core/energy.h"
#include "core/optimizer.h"
#include "core/quadratic.h"
#include "models/callback_validation.h"
#include "numeric/dispatch.h"

enum {
    FAMILY_N_STATISTICS = UN_N_FEATURES + 1,
    FAMILY_DEGREE,
    FAMILY_N_LINKS,
    FAMILY_PATH_LENGTH,
    FAMILY_N_COLUMN_FEATURES,
    FAMILY_N_PAIR_FEATURES,
    FAMILY_N_DECLARED,
    FAMILY_N_STATE_RANGES,
    FAMILY_N_ENDS,
    FAMILY_N_CONCENTRATIONS,
    FAMILY_N_HELD, /* Of those, how many the last fit kept out of θ: none, or all. */
    FAMILY_N_HELD_COEFFICIENTS
};

enum {
    FAMILY_NAME,
    FAMILY_DOMAIN,
    FAMILY_LOWER,
    FAMILY_UPPER,
    FAMILY_GAP,
    FAMILY_BOUNDARY,
    FAMILY_LINEAR_TERMS,
    FAMILY_BOUNDARY_CAP
};

enum {
    FAMILY_SHIFT,
    FAMILY_SCALE,
    FAMILY_THETA,
    FAMILY_COEFFICIENTS,
    FAMILY_PRECISION,
    FAMILY_LINEAR,
    FAMILY_ERRORS,
    FAMILY_PENALTY,
    FAMILY_PATH_PENALTIES,
    FAMILY_PATH_EBIC,
    FAMILY_PATH_EDGES,
    FAMILY_ENTRY_PENALTIES,
    FAMILY_FIELDS,
    FAMILY_COUPLINGS,
    FAMILY_COUPLING_STRENGTHS,
    FAMILY_CONTACT_SCORES,
    FAMILY_COLUMN_DOMAINS,
    FAMILY_COLUMN_ENDS,
    FAMILY_STATES,
    FAMILY_CONCENTRATION,
    FAMILY_COVARIANCE,
    FAMILY_CRITERION,
    FAMILY_N_SAMPLES,
    FAMILY_N_GROUPS,
    FAMILY_HELD,
    FAMILY_HELD_VALUES
};

/* Every family: its identifier, its name and its un_family_spec. */
/* clang-format off */
#define UN_FAMILIES(X) \
    X(UN_CUSTOM_STATISTICS, "custom", un_custom_family) \
    X(UN_POLYNOMIAL, "polynomial", un_polynomial_family) \
    X(UN_GAUSSIAN, "gaussian", un_gaussian_family) \
    X(UN_TRUNCATED_GAUSSIAN, "truncated_gaussian", un_truncated_gaussian_family) \
    X(UN_GAMMA, "gamma", un_gamma_family) \
    X(UN_VON_MISES, "von_mises", un_von_mises_family) \
    X(UN_ISING, "ising", un_ising_family) \
    X(UN_POTTS, "potts", un_potts_family) \
    X(UN_VON_MISES_FISHER, "von_mises_fisher", un_von_mises_fisher_family) \
    X(UN_BINGHAM, "bingham", un_bingham_family) \
    X(UN_FISHER_BINGHAM, "fisher_bingham", un_fisher_bingham_family) \
    X(UN_DIRICHLET, "dirichlet", un_dirichlet_family) \
    X(UN_PAIRWISE_SIMPLEX, "pairwise_simplex", un_pairwise_simplex_family)
/* clang-format on */

#define UN_FAMILY_ID(id, name, spec) id,

typedef enum un_family_name {
    UN_FAMILIES(UN_FAMILY_ID)
} un_family_name;

/* The terms of manifold.h. */
enum {
    UN_LINEAR_TERMS = 1,
    UN_QUADRATIC_TERMS = 2,
    UN_LOG_TERMS = 4
};

typedef struct un_family_spec {
    const struct un_structure *structure;
    un_domain_id domain;    /* Its own. */
    unsigned other_domains; /* A bit for each other domain that it takes. */
    bool shares_states;     /* All its columns take the same ones. */
    unsigned terms;         /* On the sphere or the simplex: those that it has. */
    bool has_degree;
    bool has_eta;          /* Linear terms, which can be left out. */
    bool is_shiftable;     /* A shift of the columns stays within the family on any domain. */
    bool squares_distance; /* By default. A statistic such as log x needs it. */
    /* Optional. Builds the derived arrays from the coefficients, and sets any exact log Z. */
    unnorm_status (*derive)(unnorm_model *model);
    /* For a family of discrete columns, which has no derivatives to build its energy from. */
    unnorm_status (*bind)(const unnorm_model *model, un_arena *arena, un_energy *energy);
    const struct un_graph_ops *graph;
    /* Optional. As the kind's. */
    unnorm_status (*sample)(const unnorm_model *model, un_random *random, int64_t n_rows,
                            double *rows);
} un_family_spec;

const un_family_spec *un_spec_of(const unnorm_model *model);
const char *un_family_title(const unnorm_model *model);

static inline un_family_name un_family_of(const unnorm_model *model) {
    return (un_family_name)un_choice(model, FAMILY_NAME);
}

static inline bool un_has_linear_terms(const unnorm_model *model) {
    return un_choice(model, FAMILY_LINEAR_TERMS) == 0;
}

/* domain.c: what the options, or the arrays for single columns, declare. */
extern const un_space_ops un_family_space;
unnorm_status un_family_check_domain(const unnorm_model *model);
unnorm_status un_family_check_ends(const unnorm_model *model);

/* The domain that the options give to all columns. */
un_declaration un_family_domain(const unnorm_model *model);

/* Whether that domain's name alone puts an end at a fixed place, as "positive" does. */
bool un_family_has_origin(const unnorm_model *model);

un_boundary_weight un_family_weight(const unnorm_model *model);

/* Whether score matching is to use additive log-ratio coordinates, which need no weight. */
bool un_in_log_ratios(const unnorm_model *model);

/* Fails if "boundary" does not suit the family, and warns if it or its cap cannot apply. */
unnorm_status un_family_check_boundary(const unnorm_model *model, un_warnings *warnings);

/* standardize.c: the map from x to z. */
extern const un_scaling_ops un_family_scaling;
unnorm_status un_family_check_map(const unnorm_model *model);

/* Gives the shift 0 and the scale 1, where they are absent. */
unnorm_status un_family_complete_map(unnorm_model *model);

/* coefficients.c: keeps those for x and those for z in step. */
unnorm_status un_family_derive(unnorm_model *model);

/* A pairwise family is f = Σⱼ βⱼ·s(zⱼ) + c Σⱼ<ₖ φ(zⱼ)ᵀ Θⱼₖ φ(zₖ), with a few statistics s of each
 * column's own, and one or two links φ. Its θ is each βⱼ and then each Θⱼₖ. */
typedef struct un_pairs {
    int64_t d, n_own, n_links;
    double c;
} un_pairs;

un_pairs un_pairs_of(const unnorm_model *model);

/* Where Θⱼₖ starts in θ, for j < k. */
static inline int64_t un_pair_start(const un_pairs *pairs, int64_t j, int64_t k) {
    const int64_t pair = j * (2 * pairs->d - j - 1) / 2 + k - j - 1;
    return pairs->d * pairs->n_own + pair * pairs->n_links * pairs->n_links;
}

/* Where block j has Θⱼₖ, and where it has βⱼ[a]. The first n_links of βⱼ stand where Θⱼⱼ would, and
 * the rest come last, so that all blocks of a Gaussian have the same Gram matrix. */
static inline int64_t un_pair_slot(const un_pairs *pairs, int64_t j, int64_t k) {
    const int64_t width = pairs->n_links * pairs->n_links;
    return k <= j ? k * width : (k - 1) * width + pairs->n_links;
}

static inline int64_t un_own_slot(const un_pairs *pairs, int64_t j, int64_t a) {
    const int64_t n_before = a < pairs->n_links ? j : pairs->d - 1;
    return n_before * pairs->n_links * pairs->n_links + a;
}

/* Monomial 0 is the constant, monomial i > 0 is statistic i − 1, and the first n_lower are those
 * below the top degree. */
typedef struct un_monomials {
    int64_t d, count, n_lower;
    int32_t *parent, *variable; /* count: a monomial is its parent times its last variable. */
    int32_t *raised; /* d × n_lower: the statistic that is zⱼ times a lower monomial, */
    int32_t *power;  /* and the power of zⱼ in it. */
} un_monomials;

typedef struct un_family un_family;

/* How a family's statistics are computed on a tile, in the first n_private panels of its scratch.
 */
typedef struct un_terms {
    /* Comes first. If `with_values`, it leaves t, then any b, in the panels from `values_at`. */
    unnorm_status (*prepare)(const un_family *s, const un_tile *tile, bool with_values);
    /* Writes the panels of tⱼ and tⱼⱼ, slot by slot, then those of any b. */
    unnorm_status (*differentiate)(const un_family *s, const un_tile *tile, int64_t j, void *first,
                                   void *second);
} un_terms;

/* A family at its parameters, as tile functions read it. */
struct un_family {
    un_family_name name;
    int64_t d, n_statistics, n_blocks, side;
    bool has_base;
    const double *theta;
    const int32_t *parameters; /* n_blocks × side */
    const double *block_theta; /* n_blocks × (side + has_base), where b has the coefficient 1. */
    const un_space *space;     /* In z. */
    const un_space *raw_space; /* In x. */
    const un_space
        *weight_space; /* Whose boundary sets h: `space`, unless the Hyvärinen score is wanted. */
    un_boundary_weight weight;
    const double *caps; /* NULL, or one for each column, in place of the weight's. */

    un_terms terms;
    int64_t n_private, values_at;
    bool calling_thread;

    un_pairs pairs;
    const double *couplings; /* The symmetric matrix of all cΘⱼₖ, with zeros where j = k. */
    un_monomials monomials;
    const struct un_manifold *manifold;
    const unnorm_model *model;

    bool is_fitting;    /* A derivative that is not finite is then an error in the data. */
    bool along_axes;    /* Differentiate in the columns, for ψ, even on a curved domain. */
    bool with_gradient; /* For score_matching. */
    int64_t first_column, end_column; /* For add_blocks. */
};

/* What differs between the pairwise, polynomial, manifold and custom families. */
typedef struct un_structure {
    /* Checks the degree and sets the sizes that follow. */
    unnorm_status (*resolve_sizes)(unnorm_model *model);
    /* Fills in side, parameters, terms and what those read. */
    unnorm_status (*bind_terms)(const unnorm_model *model, un_arena *arena, un_family *s);
    /* In place of bind_terms, for a structure that has its own kernels and its own form. */
    unnorm_status (*bind)(const unnorm_model *model, un_arena *arena, un_family *s,
                          un_needs *needs);
    const struct un_family_kernels *(*kernels)(void);
    unnorm_status (*form)(const unnorm_model *model, un_view *view, un_arena *arena,
                          un_quadratic *form);
    un_name (*name)(const unnorm_model *model, int64_t statistic);
    /* Optional. Rewrites n rows of coefficients for z = scale ∘ (x − shift) as those for x. */
    unnorm_status (*substitute)(const unnorm_model *model, un_map map, int64_t n, double *rows);
    /* Optional. Turns zeros into the coefficients of a plain density. */
    void (*start)(const unnorm_model *model, double *theta);
    /* Optional. Gives a reason why exp f has no finite integral, if it finds one. */
    unnorm_status (*find_divergence)(const unnorm_model *model, const char **reason);
} un_structure;

extern const un_structure un_pairwise;
extern const un_kind un_exponential_family;
extern const un_energy_ops un_family_energy;
extern const un_optimizer_hints un_family_hints;
extern const un_quadratic_ops un_family_quadratic;

static inline const un_structure *un_structure_of(const unnorm_model *model) {
    return un_spec_of(model)->structure;
}

/* Rewrites n rows of standardised coefficients for the data's coordinates. */
unnorm_status un_family_to_raw(const unnorm_model *model, int64_t n, double *rows);
unnorm_status un_family_from_raw(const unnorm_model *model, double *row);

/* held.c. A fit holds standardised coefficients, so the map must be one under which those that are
 * held for x do not `depend` on the free ones. */
unnorm_status un_family_check_held(unnorm_model *model);
unnorm_status un_held_depend_on_free(const unnorm_model *model, bool *depend);
unnorm_status un_impose_held(unnorm_model *model, un_training *training);
/* Undoes the rounding of the way to z and back. */
void un_unround_held(unnorm_model *model);

unnorm_status un_family_find_divergence(const unnorm_model *model, const char **reason);

/* errors.c: the quadratic capability's `keep_errors`, and a warning if some are infinite. */
unnorm_status un_family_keep_errors(unnorm_model *model, double *covariance);
unnorm_status un_family_diagnose_errors(const unnorm_model *model, un_training *training);

/* The caller's statistics or base measure, whose outputs are the terms from `first_term` on. */
typedef struct un_own_function {
    un_callback values;
    unnorm_statistics_derivatives_fn derivatives;
    int64_t first_term;
} un_own_function;

un_own_function un_own_function_of(const unnorm_model *model, const un_space *space, bool is_base);

/* The step of differences of those, in units of z. */
static const double UN_FAMILY_STEP = 1e-4;

unnorm_status un_family_check_functions(const unnorm_model *model, un_training *training);
unnorm_status un_family_warn_unless_smooth(const unnorm_model *model, un_training *training);

/* Writes three variables of a panel for direction j: h, the slope that goes with it, and work. */
void un_family_weigh(const un_family *s, const un_tile *tile, int64_t j, double *panel);

/* Binds what the family's own kernels read, at the model's θ. */
unnorm_status un_family_bind(const unnorm_model *model, un_arena *arena, un_family *s,
                             un_needs *needs);

/* Binds what the block kernels read; `theta` may be NULL for add_blocks. */
unnorm_status un_bind_blocks(const unnorm_model *model, const double *theta, un_arena *arena,
                             un_family *s, un_needs *needs);

/* Writes `factor` times each Θⱼₖ and its transpose into a square matrix, a row for each link. */
void un_spread_pairs(const un_pairs *pairs, const double *theta, double factor, double *matrix);

/* For the first three pairwise families, K from θ. */
void un_precision_of(const un_pairs *pairs, const double *theta, double *precision);

/* Builds "precision" and "linear". */
unnorm_status un_pairwise_derive(unnorm_model *model);

unnorm_status un_gaussian_errors(unnorm_model *model, un_view *view);

/* The covariance of one row's ∇J, for Gaussian rows with the data's mean and covariance. */
unnorm_status un_gaussian_gradient_covariance(const unnorm_model *model, un_view *view,
                                              double *covariance);

/* The kernels are built for double precision alone. */
typedef struct un_family_kernels {
    un_energy energy; /* Its functions. */
    /* Adds J and then, with_gradient, ∇J. */
    un_add_fn *score_matching;
    un_terms terms; /* Of the pairwise families, or of the polynomials. */
    /* For the columns in a range, adds to each one's block the lower triangle of h tⱼtⱼᵀ and then
     * the row h′tⱼ + h tⱼⱼ, where any b counts as a last statistic. */
    un_add_fn *add_blocks;
    /* Writes each row's ∇J. */
    un_apply_fn *row_gradients;
} un_family_kernels;

typedef un_family_kernels un_block_kernels, un_pairwise_kernels;

UN_KERNEL_TABLE(un_block_kernels);
UN_KERNEL_TABLE(un_pairwise_kernels);

#endif
