/* Turning the caller's rows into a tile. */
#ifndef UN_DATA_LOAD_H
#define UN_DATA_LOAD_H

#include "data/view.h"

typedef struct un_loader {
    const un_view *view;
    bool weighted;
    double *raw, *mapped; /* Panels for the steps on the way. */
    double *aside_scratch;
    /* For an aside with a map of its own. */
    struct un_loader *aside_loader;
    double *aside_tile;
} un_loader;

/* For tiles of up to `lanes` lanes. Unless `weighted`, every row has weight 1. */
un_loader un_loader_make(const un_view *view, bool weighted, int64_t lanes, un_arena *arena);

/* Writes the panel of `rows`, then their weights, then any aside, to `tile`. Messages count from
 * `first_row`. */
unnorm_status un_load_tile(const un_loader *loader, const unnorm_block *rows, int64_t first_row,
                           int64_t lanes, void *tile);

#endif
