/* A source opened for one public call, and views of its rows in a model's coordinates. */
#ifndef UN_DATA_VIEW_H
#define UN_DATA_VIEW_H

#include <unnorm/runtime.h>

#include "data/source.h"
#include "data/tile.h"

typedef struct un_dataset {
    const unnorm_data *data;
    un_communicator comm;
    int64_t n_cols;
    int64_t n_passes;
    int64_t cache_budget;         /* Bytes that views may still take. */
    const struct un_space *space; /* NULL if every finite row will do. */
    bool takes_missing;           /* NaN marks a missing cell, and reaches tiles as it is. */
    int64_t tile_rows;            /* 0, or more than the cache would choose, for slow callbacks. */
    bool is_batch; /* The rows add to earlier ones, so a column may have no cell. Its mean is 0. */

    /* The rest is filled by un_validate_rows. */
    bool validated;
    int64_t n_local_rows;
    int64_t n_rows, rows_before;        /* In all shards, and in those of lower rank. */
    double total_weight, weight_before; /* Likewise. */
    int64_t n_weighted_rows;            /* Those of positive weight, in all shards. */
    double weight_unit;                 /* A power of two that brings the mean weight near 1. */
    const double *mean;                 /* Of each column's observed cells. */
    bool has_missing;
    bool has_fractional_weights;
    bool has_floats;   /* Some cells were rounded to single precision before they came. */
    bool is_sparse;    /* All the rows are, and are wide enough for that to matter ... */
    int64_t n_entries; /* ... and this many of their cells are stored, in all shards. */
} un_dataset;

un_dataset un_dataset_of(const unnorm_data *data);

/* Further rows for the same call: they share the other's processes, and take what is left of its
 * cache budget. */
un_dataset un_dataset_beside(const unnorm_data *data, un_dataset *other);

/* The same, for n_rows rows of weight 1 that the library makes itself, and that need no validation.
 * The result says which of them this process's `data` must yield: a share made of whole `unit`s. */
un_dataset un_dataset_split(const unnorm_data *data, un_dataset *other, int64_t n_rows,
                            int64_t unit);

/* The first pass of a fit: checks every cell and weight, counts the rows, and finds the mean.
 * Sums and draws need it; maps do not. */
unnorm_status un_validate_rows(un_dataset *dataset, un_arena *arena);

/* Weights are frequencies, so the sample size is their total. Other uses depart from that only
 * where it would do them harm. */
typedef enum un_size_use {
    UN_FOR_INFERENCE, /* Criteria, tests and standard errors. */
    UN_FOR_DIAGNOSIS, /* No fewer than have weight, so that weights which sum to 1 hide nothing. */
    UN_FOR_DRAWS,     /* Likewise, but costing no more than a few times the rows themselves. */
    UN_FOR_RANK       /* The rows that have weight: a repeat adds no direction. */
} un_size_use;

/* Of a validated dataset. */
double un_sample_size(const un_dataset *dataset, un_size_use use);

/* Criteria, tests and standard errors take the total weight as the sample size. This warns, on
 * behalf of `purpose` (such as "the BIC"), if the weights look like shares and not like counts. */
void un_check_sample_size(const un_dataset *dataset, const char *purpose, un_warnings *warnings);

/* z = matrix · (scale ∘ (x − shift)), in double. A NULL part is left out. */
typedef struct un_map {
    const double *shift, *scale;
    const double *matrix; /* n_outputs × the columns of the data */
    int64_t n_outputs;
} un_map;

/* One more number for each row that a sum sees, such as its density under some noise. It is
 * computed in double as the tile is loaded, and is cached with it. */
typedef struct un_auxiliary {
    const un_map *map; /* What the function sees the rows through; NULL for the view's own map. */
    un_row_function function;
} un_auxiliary;

typedef struct un_view {
    un_dataset *dataset;
    un_map map;
    unnorm_precision precision;
    int64_t n_cols; /* After the map. */
    int64_t tile_rows;
    const un_auxiliary *auxiliary; /* Optional. Set before any cache. */
    char *cache;                   /* Tiles as tile functions see them, or NULL. */
    bool cache_filled;
} un_view;

un_view un_view_of(un_dataset *dataset, un_map map, unnorm_precision precision);

enum {
    UN_MOST_NARROW_COLUMNS = 4096
};

/* The rows in a tile of so many variables. */
int64_t un_tile_rows(int64_t n_cols);

/* Has the view keep its tiles after the next sum, if the budget and the memory allow. */
unnorm_status un_view_cache(un_view *view, un_arena *arena);

/* A tile holds its panel, its weights, and any auxiliary column. */
static inline int64_t un_tile_variables(const un_view *view) {
    return view->n_cols + 1 + (view->auxiliary != NULL);
}

/* The bytes of a full tile. */
int64_t un_tile_bytes(const un_view *view);

#endif
