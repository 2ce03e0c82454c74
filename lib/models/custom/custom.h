/* What the files of the caller's own energy share. */
#ifndef UN_MODELS_CUSTOM_CUSTOM_H
#define UN_MODELS_CUSTOM_CUSTOM_H

#include <unnorm/custom_energy.h>

#include "core/energy.h"
#include "core/optimizer.h"
#include "core/space.h"
#include "models/callback_validation.h"

enum {
    CUSTOM_N_PARAMETERS = UN_N_FEATURES + 1,
    CUSTOM_N_ENDS,
    CUSTOM_N_HELD,
    CUSTOM_N_STATE_RANGES
};

enum {
    CUSTOM_PARAMETERS,
    CUSTOM_COVARIANCE,
    CUSTOM_STANDARD_ERRORS,
    CUSTOM_START,
    CUSTOM_BOUNDS,
    CUSTOM_DOMAIN,
    CUSTOM_ENDS,
    CUSTOM_MEAN,
    CUSTOM_DEVIATION,
    CUSTOM_SHIFT,
    CUSTOM_SCALE,
    CUSTOM_HELD,
    CUSTOM_STATES,
    CUSTOM_CRITERION,
    CUSTOM_N_SAMPLES,
    CUSTOM_N_GROUPS
};

extern const un_kind un_custom_energy;
extern const un_energy_ops un_custom_energy_ops;
extern const un_optimizer_hints un_custom_hints;

/* The callbacks at the model's present parameters. */
typedef struct un_custom {
    un_energy_callbacks callbacks;
    int64_t d, p;
    const double *parameters, *bounds, *mean, *deviation;
    const un_space *space; /* In the data's coordinates. */
    un_map map;
    bool *held;     /* Whether a fit leaves each parameter alone. */
    double *scales; /* How far each parameter must move to change the density markedly. */
    bool has_scales;
    int64_t width; /* The most outputs for each row that a batch has room for. */
    un_needs needs;
} un_custom;

/* The rows of a tile as the callbacks take them, with room for what they return. */
typedef struct un_custom_batch {
    int64_t n;
    double *rows;
    double *outputs; /* n × width */
    double *ahead, *behind, *centres, *parameters;
} un_custom_batch;

/* Leaves `scales` to un_custom_find_scales. */
unnorm_status un_custom_open(const unnorm_model *model, un_arena *arena, un_custom *custom);
unnorm_status un_custom_find_scales(un_custom *custom);

/* Both lay the batch out in the tile's scratch; the second also fills its rows. */
un_custom_batch un_custom_batch_in(const un_custom *custom, const un_tile *tile);
un_custom_batch un_custom_load(const un_custom *custom, const un_tile *tile);

unnorm_status un_custom_values(const un_custom *custom, const double *parameters,
                               const un_custom_batch *batch, double *values);

/* The derivatives for the whole batch from a callback, in its `outputs` ... */
unnorm_status un_custom_call_gradient(const un_custom *custom, const un_custom_batch *batch);
unnorm_status un_custom_call_score(const un_custom *custom, const un_custom_batch *batch);

/* ... or in one parameter or column by differences, in its `ahead`. */
unnorm_status un_custom_parameter_slopes(const un_custom *custom, const un_custom_batch *batch,
                                         int64_t k);
unnorm_status un_custom_column_slopes(const un_custom *custom, const un_custom_batch *batch,
                                      int64_t j);

/* The step of the differences in a parameter. */
double un_custom_parameter_step(const un_custom *custom, int64_t k);

/* unnorm_custom_energy_check, on a validated view. */
unnorm_status un_custom_check(const unnorm_model *model, un_view *view);

/* Compares the callbacks that sum over a batch with differences, and lists what is wrong. */
unnorm_status un_custom_check_sums(const un_custom *custom, const un_test_rows *trial,
                                   un_list *faults);

/* Adds to `faults`, unless the `gap` between a derivative and differences of that `size` is small
 * or within their `noise`. `total` is the size of their sum. */
void un_custom_judge(double gap, double size, double total, double noise, const char *what,
                     int64_t index, un_list *faults);

/* log p at the parameters that `custom` points to. */
un_callback un_custom_callback(const un_custom *custom);

/* Leaves the parameters alone unless their density is far too narrow or too wide for the rows. */
unnorm_status un_custom_rescale_start(unnorm_model *model, un_dataset *dataset);

unnorm_status un_custom_warn_unless_smooth(const unnorm_model *model, un_training *training);

#endif
