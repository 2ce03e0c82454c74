/* Moving a model's bytes to and from disk. */
#include <errno.h>
#include <string.h>

#include "base/system.h"
#include "core/format.h"

static unnorm_status io_error(const char *verb, const char *path) {
    return UN_FAIL(UNNORM_ERROR_IO, "cannot %s '%s': %s", verb, path,
                   errno == EISDIR ? "it is a directory, not an ordinary file" : strerror(errno));
}

unnorm_status unnorm_model_save(const unnorm_model *model, const char *path) {
    UN_REQUIRE(model);
    UN_REQUIRE(path);
    const int64_t length = unnorm_model_byte_count(model);
    UN_ARENA(arena);
    void *bytes = un_take_uncleared(&arena, length, 1);
    UN_TRY(arena.status);
    UN_TRY(unnorm_model_to_bytes(model, bytes, length));
    return un_system_write(path, bytes, (size_t)length) ? UNNORM_OK : io_error("write", path);
}

/* A pipe's length is −1. Its buffer doubles as it is read, unless it opens as no model does. */
static unnorm_status read_open_file(const un_kind *const *kinds, FILE *file, int64_t length,
                                    const char *path, unnorm_model **model) {
    unsigned char header[UN_HEADER_BYTES], *bytes = header;
    int64_t capacity = sizeof header, n_read = (int64_t)fread(header, 1, sizeof header, file);
    if (n_read == capacity && length >= 0)
        UN_TRY(un_check_header(header, length));
    UN_ARENA(arena);
    while (n_read == capacity && memcmp(header, UN_MAGIC, UN_WORD_BYTES) == 0) {
        capacity = un_max(length + 1, 2 * capacity);
        unsigned char *larger = un_take_uncleared(&arena, capacity, 1);
        UN_TRY(arena.status);
        bytes = memcpy(larger, bytes, (size_t)n_read);
        n_read += (int64_t)fread(bytes + n_read, 1, (size_t)(capacity - n_read), file);
    }
    return ferror(file) ? io_error("read", path) : un_decode_model(kinds, bytes, n_read, model);
}

unnorm_status un_read_model(const un_kind *const *kinds, const char *path, unnorm_model **model) {
    UN_REQUIRE(path);
    UN_REQUIRE(model);
    int64_t length = 0;
    FILE *file = un_system_open(path, &length);
    if (!file)
        return io_error("read", path);
    const unnorm_status status = read_open_file(kinds, file, length, path, model);
    fclose(file);
    if (status == UNNORM_ERROR_FORMAT)
        return UN_FAIL(status, "cannot load '%s': %s", path, unnorm_last_error());
    return status;
}
