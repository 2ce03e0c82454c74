/** @file
 * The version of these headers, and of the library in use.
 */
#ifndef UNNORM_VERSION_H
#define UNNORM_VERSION_H

#include <unnorm/export.h>

#define UNNORM_VERSION_MAJOR 1
#define UNNORM_VERSION_MINOR 1
#define UNNORM_VERSION_PATCH 0
#define UNNORM_VERSION "1.1.0"

/** The version of the loaded library, as "major.minor.patch". */
UNNORM_API const char *unnorm_version(void);

#endif
