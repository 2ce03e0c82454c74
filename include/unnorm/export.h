/** @file
 * Linkage of the public functions.
 */
#ifndef UNNORM_EXPORT_H
#define UNNORM_EXPORT_H

#include <stdint.h>

#if defined(__GNUC__)
#define UNNORM_VISIBLE __attribute__((visibility("default")))
#else
#define UNNORM_VISIBLE
#endif

#ifdef __cplusplus
#define UNNORM_API extern "C" UNNORM_VISIBLE
#else
#define UNNORM_API UNNORM_VISIBLE
#endif

#endif
