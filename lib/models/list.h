/* Every kind of model. */
#ifndef UN_MODELS_LIST_H
#define UN_MODELS_LIST_H

#include "core/kind.h"

/* Ends with NULL. */
extern const un_kind *const un_kinds[];

#endif
