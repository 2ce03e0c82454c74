#define UN_REAL_BITS 64
#include "numeric/vector_checks.h"
