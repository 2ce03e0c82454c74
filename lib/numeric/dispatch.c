#include "numeric/dispatch.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "base/sizes.h"

#define ISA_NAME(unused, isa) #isa,
static const char *const names[] = {UN_FOR_EACH_ISA(ISA_NAME, unused)};

static pthread_once_t first_use = PTHREAD_ONCE_INIT;
static int chosen;

static bool supported(const char *name) {
#if defined(__x86_64__)
    if (strcmp(name, "avx2") == 0)
        return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
    if (strcmp(name, "avx512") == 0)
        return __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq");
#endif
    return name != NULL;
}

static bool choose(const char *name) {
    for (int isa = 0; isa < UN_COUNT(names); isa++) {
        if (strcmp(name, names[isa]) == 0 && supported(name)) {
            chosen = isa;
            return true;
        }
    }
    return false;
}

static void choose_at_first_use(void) {
    for (int isa = 0; isa < UN_COUNT(names); isa++)
        choose(names[isa]);
    const char *requested = getenv("UNNORM_ISA");
    if (requested)
        choose(requested);
}

int un_isa(void) {
    pthread_once(&first_use, choose_at_first_use);
    return chosen;
}

bool un_use_isa(const char *name) {
    pthread_once(&first_use, choose_at_first_use);
    return choose(name);
}

const char *unnorm_instruction_set(void) {
    return names[un_isa()];
}

const char *unnorm_vector_math(void) {
    return UN_COUNT(names) > 1 ? "built-in" : "portable";
}
