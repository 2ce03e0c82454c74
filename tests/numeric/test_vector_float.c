#define UN_REAL_BITS 32
#include "numeric/vector_checks.h"
