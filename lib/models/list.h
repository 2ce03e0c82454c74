/* Every kind of model. */
#ifndef UN_MODELS_LIST_H
#define UN_MODELS_LIST_H

#include "model/kind.h"

/* Ends with NULL. */
extern const un_kind *const un_kinds[];

#endif
