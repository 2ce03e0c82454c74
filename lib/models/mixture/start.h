/* What the files that search for a mixture's start share. */
#ifndef UN_MODELS_MIXTURE_START_H
#define UN_MODELS_MIXTURE_START_H

#include "models/mixture/fitting.h"
#include "stats/coreset.h"
#include "stats/kmeans.h"

enum {
    MIXTURE_N_PARAMETERS = MIXTURE_COVARIANCES + 1
};

typedef struct un_mixture_search {
    un_mixture_fit *fit;
    unnorm_model *model; /* Each candidate is made and run in its arrays. */
    un_random *random;
    bool absent[MIXTURE_N_PARAMETERS]; /* Those that the caller did not give. */
    un_clustering method;
    bool has_several_candidates;
    bool has_steps_to_spare; /* So one partition may be tried with both a soft and a hard start. */
    un_coreset coreset;
    un_clusters clusters; /* With room for the whole coreset. */
    double *units;        /* Of each column, in the latest clustering. */
    double *statistics;   /* For the short runs. */
    int64_t n_steps_taken;
} un_mixture_search;

/* Making candidates. `turn` picks the columns' units from a list that repeats. */

/* Whether the list's first few units differ by much more than a common factor. */
bool un_mixture_units_matter(const un_mixture_fit *fit);

/* Fills the absent arrays from a clustering of the coreset. Equal partitions get equal signatures,
 * whatever their order and their units. */
unnorm_status un_mixture_cluster(un_mixture_search *s, int64_t turn, int64_t n_tries,
                                 double *signature);

/* Merges two of the model's components and splits one, given each coreset row's component. */
unnorm_status un_mixture_merge_and_split(un_mixture_search *s, int64_t turn, const int64_t *labels);

/* Choosing among them. */

typedef struct un_mixture_candidate {
    double *arrays[MIXTURE_N_PARAMETERS];
    un_em_score score;
    double gain; /* Of its last step. */
} un_mixture_candidate;

/* Copies a complete model's parameters into a new candidate. */
unnorm_status un_mixture_candidate_of(const unnorm_model *model, un_arena *arena,
                                      un_mixture_candidate *candidate);

void un_mixture_store(const unnorm_model *model, const un_mixture_candidate *candidate);
void un_mixture_load(const un_mixture_candidate *candidate, unnorm_model *model);

/* Runs EM on the coreset from each candidate, dropping the worse half again and again, for at most
 * about `n_steps` steps, which it adds to `n_steps_taken`. The best ends first in the list, and
 * another of the last to run ends second. */
unnorm_status un_mixture_successive_halving(un_mixture_search *s, un_mixture_candidate *candidates,
                                            int64_t n_candidates, int64_t n_steps);

#endif
