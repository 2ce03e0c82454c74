/* The model file, as docs/file-format.md lays it out. */
#ifndef UN_CORE_FORMAT_H
#define UN_CORE_FORMAT_H

#include "core/model.h"

#define UN_MAGIC "\x89unnorm\n"

enum {
    UN_FORMAT_VERSION = 1,
    UN_WORD_BYTES = 8,
    UN_HEADER_BYTES = 3 * UN_WORD_BYTES, /* Magic, version, length. */
    UN_TYPE_CHOICE = 'c',
    UN_TYPE_NUMBER = 'n',
    UN_FLAG_GIVEN = 1,
    UN_FLAG_FIXED = 2
};

uint64_t un_checksum(const unsigned char *bytes, int64_t length);

/* Checks the header at the start of `bytes` against the length of the whole file, so that a wrong
 * file is refused before it is read. */
unnorm_status un_check_header(const unsigned char *bytes, int64_t file_length);

/* `kinds` ends with NULL. */
unnorm_status un_decode_model(const un_kind *const *kinds, const unsigned char *bytes,
                              int64_t length, unnorm_model **model);

unnorm_status un_read_model(const un_kind *const *kinds, const char *path, unnorm_model **model);

#endif
