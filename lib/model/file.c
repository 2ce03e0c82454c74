/* Moving a model's bytes to and from disk. */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "model/format.h"

static unnorm_status io_error(const char *verb, const char *path) {
    return UN_FAIL(UNNORM_ERROR_IO, "cannot %s '%s': %s", verb, path, strerror(errno));
}

/* Opens a new file beside `path`, under a name that no other thread or process is using. */
static FILE *open_temporary(const char *path, char *name, size_t name_bytes) {
    static atomic_uint n_opened;
    FILE *file = NULL;
    do {
        snprintf(name, name_bytes, "%s.%ld-%u.tmp", path, (long)getpid(), n_opened++);
        file = fopen(name, "wbxe");
    } while (!file && errno == EEXIST);
    return file;
}

static bool write_and_close(FILE *file, const void *bytes, size_t length) {
    const bool written =
        fwrite(bytes, 1, length, file) == length && fflush(file) == 0 && fsync(fileno(file)) == 0;
    const int error = errno;
    const bool closed = fclose(file) == 0;
    if (!written)
        errno = error;
    return written && closed;
}

static unnorm_status replace_file(const unnorm_model *model, const char *path) {
    const int64_t length = unnorm_model_byte_count(model);
    const size_t name_bytes = strlen(path) + 48;
    UN_ARENA(arena);
    void *bytes = un_take_uncleared(&arena, length, 1);
    char *temporary = un_take(&arena, 1, name_bytes);
    UN_TRY(arena.status);
    UN_TRY(unnorm_model_to_bytes(model, bytes, length));

    struct stat old;
    const bool replacing = stat(path, &old) == 0;
    if (replacing && !S_ISREG(old.st_mode)) {
        errno = S_ISDIR(old.st_mode) ? EISDIR : EINVAL;
        return UN_FAIL(UNNORM_ERROR_IO, "cannot write '%s': it is not an ordinary file", path);
    }
    FILE *file = open_temporary(path, temporary, name_bytes);
    if (!file)
        return io_error("write", path);
    if (replacing)
        fchmod(fileno(file), old.st_mode & 0777);
    if (write_and_close(file, bytes, (size_t)length) && rename(temporary, path) == 0)
        return UNNORM_OK;
    const int error = errno;
    remove(temporary);
    errno = error;
    return io_error("write", path);
}

unnorm_status unnorm_model_save(const unnorm_model *model, const char *path) {
    UN_REQUIRE(model);
    UN_REQUIRE(path);
    /* Renaming onto a symbolic link would replace the link, not the file it names. */
    struct stat about;
    char target[PATH_MAX];
    const bool linked = lstat(path, &about) == 0 && S_ISLNK(about.st_mode);
    if (linked && !realpath(path, target))
        return io_error("follow the link", path);
    return replace_file(model, linked ? target : path);
}

static unnorm_status read_open_file(const un_kind *const *kinds, FILE *file, const char *path,
                                    unnorm_model **model) {
    unsigned char header[UN_HEADER_BYTES];
    struct stat about;
    const size_t n_read = fread(header, 1, sizeof header, file);
    if (ferror(file) || fstat(fileno(file), &about) != 0)
        return io_error("read", path);
    const int64_t length = n_read < sizeof header ? (int64_t)n_read : about.st_size;
    UN_TRY(un_check_header(header, length));
    UN_ARENA(arena);
    unsigned char *bytes = un_take(&arena, length, 1);
    UN_TRY(arena.status);
    rewind(file);
    const size_t n_bytes = fread(bytes, 1, (size_t)length, file);
    return ferror(file) ? io_error("read", path)
                        : un_decode_model(kinds, bytes, (int64_t)n_bytes, model);
}

unnorm_status un_read_model(const un_kind *const *kinds, const char *path, unnorm_model **model) {
    UN_REQUIRE(path);
    UN_REQUIRE(model);
    FILE *file = fopen(path, "rbe");
    if (!file)
        return io_error("read", path);
    const unnorm_status status = read_open_file(kinds, file, path, model);
    fclose(file);
    if (status == UNNORM_ERROR_FORMAT)
        return UN_FAIL(status, "cannot load '%s': %s", path, unnorm_last_error());
    return status;
}
