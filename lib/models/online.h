/* The models that learn from one batch at a time. Each has its part in its folder's online.c. */
#ifndef UN_MODELS_ONLINE_H
#define UN_MODELS_ONLINE_H

#include "core/online.h"

extern const un_online_ops un_mixture_online, un_factor_mixture_online, un_factor_online,
    un_sparse_online;

#endif
