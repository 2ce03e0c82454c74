#include "numeric/vector.h"
#include "numeric/vector_functions.h"

static void apply(elementary f, int64_t n, const double *x, double *y) {
    for (int64_t first = 0; first < n; first += VEC_WIDTH) {
        vec v = vec_all(1);
        for (int lane = 0; lane < VEC_WIDTH && first + lane < n; lane++)
            v[lane] = (real)x[first + lane];
        v = f == EXP ? vec_exp(v) : f == LOG ? vec_log(v) : f == SIN ? vec_sin(v) : vec_cos(v);
        for (int lane = 0; lane < VEC_WIDTH && first + lane < n; lane++)
            y[first + lane] = v[lane];
    }
}

const vector_functions UN_KERNEL(vector_functions) = {apply};
