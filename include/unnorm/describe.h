/** @file
 * The library's description of its models: the kinds, and each kind's sizes, options, arrays and
 * methods. A binding or a generic program reads these rather than listing them. Since 1.1.
 *
 * A function that takes an `index` gives one name of a list, counting from 0. It gives NULL past
 * the last, and also if the kind, option or array does not exist. Names last as long as the library
 * is loaded. Later versions may add to any list.
 */
#ifndef UNNORM_DESCRIBE_H
#define UNNORM_DESCRIBE_H

#include <unnorm/model.h>

/** When an option may be set, and what setting it does to a fitted model. */
typedef enum unnorm_option_role {
    UNNORM_OPTION_STRUCTURAL = 0, /**< Only while the model holds no arrays. */
    UNNORM_OPTION_OF_FIT = 1,     /**< At any time; a change drops the last fit's results. */
    UNNORM_OPTION_AFTER_FIT = 2   /**< At any time; a fit ignores it, so its results are kept. */
} unnorm_option_role;

/** Where an array's values come from. Results and derived arrays cannot be set or fixed. */
typedef enum unnorm_array_role {
    UNNORM_ARRAY_STATISTIC = 0, /**< Set by a fit or by the caller, but not optimised. */
    UNNORM_ARRAY_PARAMETER = 1, /**< Optimised by a fit. */
    UNNORM_ARRAY_RESULT = 2,    /**< Describes the last fit, and is dropped by any change. */
    UNNORM_ARRAY_DERIVED = 3,   /**< Computed from the other arrays. */
    UNNORM_ARRAY_ALIAS = 4      /**< A parameter in another form; setting it sets that one. */
} unnorm_array_role;

/** The kinds, as unnorm_model_kind() names them. */
UNNORM_API const char *unnorm_kind_name(int64_t index);

/** A kind's sizes. The first is "n_features". */
UNNORM_API const char *unnorm_kind_size(const char *kind, int64_t index);

/** A kind's options. */
UNNORM_API const char *unnorm_kind_option(const char *kind, int64_t index);

/** A kind's arrays. unnorm_model_array_name() lists those that a model holds at present. */
UNNORM_API const char *unnorm_kind_array(const char *kind, int64_t index);

/** The methods that a kind has the means for, the most specific first: "plug_in", "em",
 * "closed_form", "likelihood", "score_matching" or "nce", each as in `unnorm_em_create`. A model's
 * sizes and options may still rule one out. */
UNNORM_API const char *unnorm_kind_method(const char *kind, int64_t index);

/** An option's choices. One that takes a number has none. */
UNNORM_API const char *unnorm_option_choice(const char *kind, const char *option, int64_t index);

/** The choice that a new model has, or NULL if this is not an option with choices. */
UNNORM_API const char *unnorm_option_default_choice(const char *kind, const char *option);

/** For an option that takes a number: its value in a new model, and the least and the most that it
 * may be. */
UNNORM_API unnorm_status unnorm_option_range(const char *kind, const char *option, double *initial,
                                             double *least, double *most);

UNNORM_API unnorm_status unnorm_option_role_of(const char *kind, const char *option,
                                               unnorm_option_role *role);

/** The sizes that are an array's extents, from its slowest axis. A single number has none. */
UNNORM_API const char *unnorm_array_dimension(const char *kind, const char *array, int64_t index);

UNNORM_API unnorm_status unnorm_array_role_of(const char *kind, const char *array,
                                              unnorm_array_role *role);

/** Creates a model of any kind, with default options and no arrays.
 *
 * The size `names[i]` gets the value `sizes[i]`, and the others are automatic, as is one given as
 * 0. "n_features" is required, and so is whatever the kind's own constructor requires. Where that
 * constructor also takes arrays or functions, set them afterwards. */
UNNORM_API unnorm_status unnorm_model_create(const char *kind, const char *const *names,
                                             const int64_t *sizes, int64_t n_sizes,
                                             unnorm_model **model);

/** The domains that unnorm_model_set_domain() takes; NULL past the last. */
UNNORM_API const char *unnorm_domain_name(int64_t index);

/** The name of a column's domain; NULL if it is real or an angle, with ends that no name implies.
 */
UNNORM_API const char *unnorm_model_domain(const unnorm_model *model, int64_t column);

/** The ends of the interval on which a model takes a column to lie; either may be infinite. */
UNNORM_API unnorm_status unnorm_model_interval(const unnorm_model *model, int64_t column,
                                               double *lower, double *upper);

/** Writes a row that lies in the model's sample space, at which its functions can be tried. */
UNNORM_API unnorm_status unnorm_model_point(const unnorm_model *model, double *row, int64_t length);

/** How many rows of this many columns are processed as one block. A call on no more rows than that
 * has no point at which to poll for an interrupt. */
UNNORM_API int64_t unnorm_tile_rows(int64_t n_cols);

#endif
