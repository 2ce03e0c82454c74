/* Reading and replacing files under POSIX. */
#include "base/system.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#ifdef __linux__
#include <sys/xattr.h>
#elif defined(__APPLE__)
#include <copyfile.h>
#endif

enum {
    MOST_LINKS = 40,
    ATTRIBUTE_BYTES = 4096,
    TEMPORARY_NAME_BYTES = 48
};

FILE *un_system_open(const char *path, int64_t *length) {
    FILE *file = fopen(path, "rbe");
    struct stat about;
    const bool ordinary = file && fstat(fileno(file), &about) == 0 && S_ISREG(about.st_mode);
    *length = ordinary ? about.st_size : -1;
    return file;
}

/* The functions below return 0, or a value of errno. */

static int write_all(int file, const char *bytes, size_t length) {
    while (length > 0) {
        const ssize_t n_written = write(file, bytes, length);
        if (n_written < 0 && errno == EINTR)
            continue;
        if (n_written < 0)
            return errno;
        bytes += n_written;
        length -= (size_t)n_written;
    }
    return 0;
}

/* A pipe or a device has nothing to sync. */
static int write_and_sync(int file, const void *bytes, size_t length) {
    const int error = write_all(file, bytes, length);
    return error || fsync(file) == 0 || errno == EINVAL || errno == ENOTSUP ? error : errno;
}

static int close_after(int error, int file) {
    return close(file) == 0 || error ? error : errno;
}

/* With its last slash. */
static int folder_length(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? (int)(slash + 1 - path) : 0;
}

/* The name at the end of a chain of links, where there may be no file yet. A link in /proc, such as
 * /dev/stdout leads to, stands for an open file and not for a name. */
static int follow_links(const char *path, char target[PATH_MAX]) {
    struct stat proc, about;
    const bool has_proc = stat("/proc/self", &proc) == 0;
    if (snprintf(target, PATH_MAX, "%s", path) >= PATH_MAX)
        return ENAMETOOLONG;
    for (int n_links = 0; lstat(target, &about) == 0 && S_ISLNK(about.st_mode); n_links++) {
        if (n_links == MOST_LINKS)
            return ELOOP;
        if (has_proc && about.st_dev == proc.st_dev)
            return EBUSY;
        char next[PATH_MAX] = "";
        if (readlink(target, next, sizeof next - 1) < 0)
            return errno;
        const int kept = next[0] == '/' ? 0 : folder_length(target);
        if (snprintf(target + kept, (size_t)(PATH_MAX - kept), "%s", next) >= PATH_MAX - kept)
            return ENAMETOOLONG;
    }
    return 0;
}

/* Access control lists are among these. One that the new file took from its folder must go. */
static bool copy_extended_attributes(int from, int to) {
#ifdef __linux__
    char names[ATTRIBUTE_BYTES], value[ATTRIBUTE_BYTES];
    const ssize_t length = flistxattr(from, names, sizeof names);
    if (length < 0)
        return errno == ENOTSUP;
    fremovexattr(to, "system.posix_acl_access");
    for (const char *name = names; name < names + length; name += strlen(name) + 1) {
        const ssize_t size = fgetxattr(from, name, value, sizeof value);
        if (size < 0 || fsetxattr(to, name, value, (size_t)size, 0) != 0)
            return false;
    }
#elif defined(__APPLE__)
    if (fcopyfile(from, to, NULL, COPYFILE_ACL | COPYFILE_XATTR) != 0)
        return errno == ENOTSUP;
#else
    (void)from;
    (void)to;
#endif
    return true;
}

static int copy_attributes(int from, int to) {
    struct stat old, made;
    if (fstat(from, &old) != 0 || fstat(to, &made) != 0)
        return errno;
    const bool same_owner = old.st_uid == made.st_uid && old.st_gid == made.st_gid;
    const bool copied = (same_owner || fchown(to, old.st_uid, old.st_gid) == 0) &&
                        copy_extended_attributes(from, to) && fchmod(to, old.st_mode & 0777) == 0;
    return copied ? 0 : EPERM;
}

/* The file is in place by now, so a folder that cannot be read or synced is no failure. */
static void sync_folder(const char *path) {
    char name[PATH_MAX + 1];
    snprintf(name, sizeof name, "%.*s.", folder_length(path), path);
    const int folder = open(name, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (folder >= 0) {
        fsync(folder);
        close(folder);
    }
}

/* Writes a new file beside the old one, which is open as `old` unless that is −1, and renames it.
 */
static int replace(const char *path, int old, const void *bytes, size_t length) {
    static atomic_uint n_opened;
    char target[PATH_MAX], temporary[PATH_MAX + TEMPORARY_NAME_BYTES];
    int error = follow_links(path, target), file = -1;
    while (!error && file < 0) {
        snprintf(temporary, sizeof temporary, "%.*sunnorm-%ld-%u.tmp", folder_length(target),
                 target, (long)getpid(), n_opened++);
        file = open(temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, old < 0 ? 0666 : 0600);
        error = file < 0 && errno != EEXIST ? errno : 0;
    }
    if (error)
        return error;
    error = old < 0 ? 0 : copy_attributes(old, file);
    error = close_after(error ? error : write_and_sync(file, bytes, length), file);
    if (!error && rename(temporary, target) != 0)
        error = errno;
    if (error)
        unlink(temporary);
    else
        sync_folder(target);
    return error;
}

/* Whether only the renaming was at fault, as in a closed folder or onto a mounted file. After any
 * other failure, such as a full disk, writing in place would only ruin the old file. */
static bool forbids_renaming(int error) {
    return error == EACCES || error == EPERM || error == EBUSY || error == EROFS ||
           error == ENAMETOOLONG;
}

static int write_in_place(const char *path, const void *bytes, size_t length) {
    const int file = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
    return file < 0 ? errno : close_after(write_and_sync(file, bytes, length), file);
}

static int write_to(const char *path, int old, const void *bytes, size_t length) {
    struct stat about = {.st_nlink = 1};
    if (old >= 0 && fstat(old, &about) != 0)
        return errno;
    if (old >= 0 && !S_ISREG(about.st_mode))
        return write_and_sync(old, bytes, length);
    /* A rename would leave a file's other names with the old contents. */
    const int error = about.st_nlink > 1 ? EBUSY : replace(path, old, bytes, length);
    return forbids_renaming(error) ? write_in_place(path, bytes, length) : error;
}

bool un_system_write(const char *path, const void *bytes, size_t length) {
    const int old = open(path, O_WRONLY | O_NOCTTY | O_CLOEXEC);
    if (old < 0 && errno != ENOENT)
        return false;
    const int error = write_to(path, old, bytes, length);
    errno = old < 0 ? error : close_after(error, old);
    return errno == 0;
}
