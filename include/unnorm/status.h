/** @file
 * How calls fail.
 */
#ifndef UNNORM_STATUS_H
#define UNNORM_STATUS_H

#include <unnorm/export.h>

typedef enum unnorm_status {
    UNNORM_OK = 0,
    UNNORM_CANCELLED = 1,         /**< A callback asked to stop before there was a result. */
    UNNORM_ERROR_ARGUMENT = 2,    /**< An argument is null, out of range or of the wrong size. */
    UNNORM_ERROR_DATA = 3,        /**< The rows or their weights cannot be used. */
    UNNORM_ERROR_STATE = 4,       /**< The handle is not ready for this call. */
    UNNORM_ERROR_UNSUPPORTED = 5, /**< This model does not offer the operation or method. */
    UNNORM_ERROR_MEMORY = 6,      /**< The work needs more memory than there is. */
    UNNORM_ERROR_IO = 7,          /**< A file could not be read or written; errno says why. */
    UNNORM_ERROR_FORMAT = 8,      /**< A model file is damaged, foreign or too new. */
    UNNORM_ERROR_NUMERIC = 9,     /**< The problem has no finite solution. */
    UNNORM_ERROR_CALLBACK = 10,   /**< One of the caller's callbacks failed. */
    UNNORM_ERROR_PEER = 11        /**< Another process of the same fit failed. */
} unnorm_status;

/** Why this thread's latest failed call failed. Never NULL; valid until its next failure. */
UNNORM_API const char *unnorm_last_error(void);

#endif
