/* Tests of a function that the caller wrote, for the mistakes that would otherwise give a wrong fit
 * with no sign of trouble. They call it on a few of the training rows, and on points near those. */
#ifndef UN_MODELS_VETTING_H
#define UN_MODELS_VETTING_H

#include "model/domain.h"

/* Gives `width` outputs for each row; both are row-major and in the data's coordinates. */
typedef struct un_suspect {
    const char *name;
    unnorm_status (*call)(void *user, const double *rows, int64_t n_rows, double *outputs);
    void *user;
    int64_t width;
} un_suspect;

enum {
    UN_TRIAL_ROWS = 64
};

typedef struct un_trial {
    int64_t d;
    double *rows; /* The tests read the first UN_TRIAL_ROWS. */
    const un_domain *domains;
    const double *scale; /* 1 / the spread of each column. */
} un_trial;

/* All processes call this together, and get the same rows. */
unnorm_status un_draw_trial(const unnorm_model *model, un_dataset *dataset, int64_t n_rows,
                            un_arena *arena, un_trial *trial);

/* The distance from x over which a function of column j is expected to change. */
static inline double un_trial_unit(const un_trial *trial, int64_t j, double x) {
    return fmin(1 / trial->scale[j], un_room(&trial->domains[j], x));
}

unnorm_status un_call_suspect(const un_suspect *f, const double *rows, int64_t n_rows,
                              double *outputs);

/* Fails unless each row's outputs follow from that row alone, and repeat with an angle's period. */
unnorm_status un_vet_values(const un_trial *trial, const un_suspect *f);

typedef struct un_roughness {
    bool found;
    int64_t column, output;
    double x;
} un_roughness;

/* Looks for a place where second differences have not settled at a step of `step` units, as at a
 * kink or a jump, or everywhere in single precision. */
unnorm_status un_find_roughness(const un_trial *trial, const un_suspect *f, double step,
                                un_roughness *roughness);

/* Warns of such a place. */
unnorm_status un_vet_smoothness(const un_trial *trial, const un_suspect *f, double step,
                                un_warnings *warnings);

#endif
