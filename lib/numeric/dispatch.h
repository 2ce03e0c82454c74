/* Choosing among the builds of a kernel.
 *
 * A file named *_kernels.c is compiled once per instruction set and precision, and defines a table
 * of functions under the name UN_KERNEL(table). UN_KERNEL_TABLE(table), in the header beside it,
 * declares every build and a function table_for(precision) that picks one. */
#ifndef UN_NUMERIC_DISPATCH_H
#define UN_NUMERIC_DISPATCH_H

#include <stdbool.h>

#include <unnorm/runtime.h>

/* From the narrowest to the widest. */
#if defined(__x86_64__) && !defined(UN_PORTABLE_ONLY)
#define UN_FOR_EACH_ISA(X, name) X(name, portable) X(name, avx2) X(name, avx512)
#elif defined(__aarch64__) && !defined(UN_PORTABLE_ONLY)
#define UN_FOR_EACH_ISA(X, name) X(name, portable) X(name, neon)
#else
#define UN_FOR_EACH_ISA(X, name) X(name, portable)
#endif

/* The place in that list of the instruction set in use. */
int un_isa(void);

/* Switches to the named instruction set, if the processor has it. */
bool un_use_isa(const char *name);

#define UN_DECLARE_BUILDS(table, isa) extern const table table##_##isa##_f64, table##_##isa##_f32;
#define UN_LIST_BUILDS(table, isa) {&table##_##isa##_f64, &table##_##isa##_f32},

#define UN_KERNEL_TABLE(table)                                                                     \
    UN_FOR_EACH_ISA(UN_DECLARE_BUILDS, table)                                                      \
    static inline const table *table##_for(unnorm_precision precision) {                           \
        static const table *const builds[][2] = {UN_FOR_EACH_ISA(UN_LIST_BUILDS, table)};          \
        return builds[un_isa()][precision];                                                        \
    }                                                                                              \
    typedef int table##_declared

#endif
