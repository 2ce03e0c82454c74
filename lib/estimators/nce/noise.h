/* The noise of NCE: a density that can be drawn from, and a finite set of its rows. */
#ifndef UN_ESTIMATORS_NCE_NOISE_H
#define UN_ESTIMATORS_NCE_NOISE_H

#include <unnorm/nce.h>

#include "core/model.h"

/* What the caller asked for; all NULL for the default. */
typedef struct un_noise_choice {
    const unnorm_model *model;
    const unnorm_data *samples;
    unnorm_noise_fn log_density;
    void *user;
} un_noise_choice;

/* Whether two choices are the same model, or the same samples, by value. */
bool un_is_same_noise(const un_noise_choice *a, const un_noise_choice *b);

typedef struct un_noise {
    /* log p₀ in the model's coordinates, for a row of the data or of the noise. */
    un_auxiliary log_density;
    /* Takes the noise's rows, of n_cols columns, to the model's coordinates. */
    un_map map;
    int64_t n_cols;
    /* Makes row-major rows, on any thread. NULL where the caller gives samples. */
    unnorm_status (*draw)(const void *state, un_random *random, int64_t n_rows, double *rows);
    const void *state;
    const struct un_space *space; /* If not NULL, a draw outside it has no weight. */
} un_noise;

/* For a model whose input map is fitted, and a view of the data through it. */
unnorm_status un_noise_open(const un_noise_choice *choice, const unnorm_model *model, un_view *data,
                            un_arena *arena, un_noise *noise);

unnorm_status un_default_noise(const unnorm_model *model, un_view *data, un_arena *arena,
                               un_noise *noise);

/* These give a view, in `arena`, that is summed like the data's and by the same processes. Drawn
 * rows depend on `random` and `count` alone, and are made again whenever they are read. */
unnorm_status un_drawn_noise(const un_noise *noise, un_random random, int64_t count, un_view *data,
                             un_arena *arena, un_view **view);
unnorm_status un_given_noise(const un_noise *noise, const unnorm_data *samples, un_view *data,
                             un_arena *arena, un_view **view);

#endif
