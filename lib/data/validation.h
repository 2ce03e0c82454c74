/* Validation that takes another sum in the same pass. */
#ifndef UN_DATA_VALIDATION_H
#define UN_DATA_VALIDATION_H

#include "data/view.h"

typedef struct un_first_sum {
    un_summand summand; /* It sees the rows less the origin, and their weights as they came. */
    int64_t tile_rows;
    /* The results, in the arena. */
    double *origin; /* A typical value of each column. */
    double *sum;    /* Not divided by the weight. NULL if a cell is missing or a tile is sparse. */
} un_first_sum;

/* As un_validate_rows, for one process. The dataset's mean is only as exact as the origin is near
 * to it, and of no use if there is no sum. */
unnorm_status un_validate_and_sum(un_dataset *dataset, un_arena *arena, un_first_sum *first);

#endif
