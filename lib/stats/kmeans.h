/* Clusters of a sample that is held in memory: k-means, and cruder starts. */
#ifndef UN_STATS_KMEANS_H
#define UN_STATS_KMEANS_H

#include "base/memory.h"
#include "base/random.h"

typedef enum un_clustering {
    UN_KMEANS,         /* Greedy k-means++ seeds (Arthur and Vassilvitskii 2007), then Lloyd's. */
    UN_KMEANS_SEEDS,   /* The seeds alone. */
    UN_FIRST_POINTS,   /* The first points are the centres. */
    UN_POINTS_IN_TURN, /* The points are dealt out in turn, and the centres are their means. */
    UN_GIVEN_CENTRES
} un_clustering;

typedef struct un_clusters {
    int64_t n_points, d, n_clusters;
    double *points;  /* n_points × d, centred and in random order; NaN marks a missing cell. */
    double *centres; /* n_clusters × d */
    double *counts;  /* n_clusters */
    double *spreads; /* For each column, the mean squared distance of a cell from its centre. */
} un_clusters;

/* There must be at least as many points as clusters. */
un_clusters un_clusters_make(int64_t n_points, int64_t d, int64_t n_clusters, un_arena *arena);

/* Fills the centres, counts and spreads. UN_KMEANS keeps the tightest of `n_tries` runs, and with
 * many centres and no missing cell also makes the moves of relocation.h. */
unnorm_status un_cluster(un_clusters *clusters, un_clustering method, int64_t n_tries,
                         un_random *random);

#endif
