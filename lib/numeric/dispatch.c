#include "numeric/dispatch.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "base/sizes.h"

#define ISA_NAME(unused, isa) #isa,
static const char *const names[] = {UN_FOR_EACH_ISA(ISA_NAME, unused)};

static atomic_int chosen = -1; /* Until first use. */

static bool supported(const char *name) {
#if defined(__x86_64__)
    if (strcmp(name, "avx2") == 0)
        return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
    if (strcmp(name, "avx512") == 0)
        return __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq");
#endif
    return name != NULL;
}

/* −1 if this build or this processor lacks it. */
static int find(const char *name) {
    for (int isa = 0; isa < UN_COUNT(names); isa++)
        if (strcmp(name, names[isa]) == 0 && supported(name))
            return isa;
    return -1;
}

static int requested_or_widest(void) {
    const char *requested = getenv("UNNORM_ISA");
    int isa = requested ? find(requested) : -1;
    for (int64_t next = UN_COUNT(names) - 1; isa < 0 && next > 0; next--)
        isa = find(names[next]);
    return isa < 0 ? 0 : isa;
}

int un_isa(void) {
    int unset = -1;
    if (chosen == unset)
        atomic_compare_exchange_strong(&chosen, &unset, requested_or_widest());
    return chosen;
}

bool un_use_isa(const char *name) {
    const int isa = find(name);
    if (isa >= 0)
        chosen = isa;
    return isa >= 0;
}

const char *unnorm_instruction_set(void) {
    return names[un_isa()];
}

const char *unnorm_vector_math(void) {
    return UN_COUNT(names) > 1 ? "built-in" : "portable";
}
