/* Reading and replacing files under Windows, whose own names for them are in UTF-16. */
#include "base/system.h"

#include <errno.h>
#include <fcntl.h>
#include <io.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <wchar.h>
#include <windows.h>

#include "base/sizes.h"

enum {
    LONGEST_PATH = 32768,
    TEMPORARY_NAME_LENGTH = 48,
    LARGEST_WRITE = 1 << 24,
    IS_A_DIRECTORY = 336, /* ERROR_DIRECTORY_NOT_SUPPORTED, which older headers lack. */
    SHARE_ALL = FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE
};

/* Too large for a thread's stack. */
typedef struct names {
    wchar_t path[LONGEST_PATH], target[LONGEST_PATH];
    wchar_t temporary[LONGEST_PATH + TEMPORARY_NAME_LENGTH];
} names;

static int as_errno(DWORD error) {
    switch (error) {
    case ERROR_SUCCESS:
        return 0;
    case ERROR_FILE_NOT_FOUND:
    case ERROR_PATH_NOT_FOUND:
    case ERROR_INVALID_DRIVE:
    case ERROR_BAD_NETPATH:
    case ERROR_BAD_NET_NAME:
        return ENOENT;
    case ERROR_ACCESS_DENIED:
    case ERROR_SHARING_VIOLATION:
    case ERROR_LOCK_VIOLATION:
    case ERROR_USER_MAPPED_FILE:
        return EACCES;
    case ERROR_WRITE_PROTECT:
        return EROFS;
    case ERROR_DISK_FULL:
    case ERROR_HANDLE_DISK_FULL:
        return ENOSPC;
    case ERROR_NOT_ENOUGH_MEMORY:
        return ENOMEM;
    case ERROR_FILENAME_EXCED_RANGE:
    case ERROR_INSUFFICIENT_BUFFER:
        return ENAMETOOLONG;
    case ERROR_INVALID_NAME:
        return EINVAL;
    case ERROR_NO_UNICODE_TRANSLATION:
        return EILSEQ;
    case IS_A_DIRECTORY:
        return EISDIR;
    default:
        return EIO;
    }
}

/* The functions below return 0, or one of the system's error codes. */

static DWORD error_unless(bool succeeded) {
    return succeeded ? 0 : GetLastError();
}

/* For a call that returns a path's length, or 0 if it fails. */
static DWORD check_length(DWORD length, DWORD capacity) {
    return length < capacity ? error_unless(length > 0) : ERROR_FILENAME_EXCED_RANGE;
}

/* Sets `path`, in the absolute form \\?\C:\… or \\?\UNC\server\…, which may be longer than
 * MAX_PATH. A device's name, such as \\.\pipe\…, stays as it is. */
static DWORD name_natively(const char *utf8, names *n) {
    if (!*utf8)
        return ERROR_PATH_NOT_FOUND;
    if (!MultiByteToWideChar(CP_UTF8, MB_ERR_INVALID_CHARS, utf8, -1, n->temporary, LONGEST_PATH))
        return GetLastError();
    const DWORD capacity = LONGEST_PATH - UN_COUNT(L"\\\\?\\UNC");
    const DWORD error =
        check_length(GetFullPathNameW(n->temporary, capacity, n->target, NULL), capacity);
    if (error)
        return error;
    const wchar_t *full = n->target;
    const bool on_a_drive = full[0] != L'\\';
    const bool on_a_server = !on_a_drive && !(wcschr(L".?", full[2]) && full[3] == L'\\');
    wcscpy(n->path, on_a_drive ? L"\\\\?\\" : on_a_server ? L"\\\\?\\UNC" : L"");
    wcscat(n->path, full + on_a_server);
    return 0;
}

static bool has_attribute(const wchar_t *path, DWORD attribute) {
    const DWORD attributes = GetFileAttributesW(path);
    return attributes != INVALID_FILE_ATTRIBUTES && attributes & attribute;
}

static DWORD open_file(const wchar_t *path, DWORD access, DWORD disposition, HANDLE *file) {
    *file = CreateFileW(path, access, SHARE_ALL, NULL, disposition, FILE_ATTRIBUTE_NORMAL, NULL);
    const DWORD error = error_unless(*file != INVALID_HANDLE_VALUE);
    return error == ERROR_ACCESS_DENIED && has_attribute(path, FILE_ATTRIBUTE_DIRECTORY)
               ? IS_A_DIRECTORY
               : error;
}

static FILE *stream_from(HANDLE file) {
    const int descriptor = _open_osfhandle((intptr_t)file, _O_RDONLY | _O_BINARY | _O_NOINHERIT);
    FILE *stream = descriptor < 0 ? NULL : _fdopen(descriptor, "rb");
    if (descriptor < 0)
        CloseHandle(file);
    else if (!stream)
        _close(descriptor);
    return stream;
}

FILE *un_system_open(const char *path, int64_t *length) {
    names *n = malloc(sizeof *n);
    HANDLE file = INVALID_HANDLE_VALUE;
    DWORD error = n ? name_natively(path, n) : ERROR_NOT_ENOUGH_MEMORY;
    if (!error)
        error = open_file(n->path, GENERIC_READ, OPEN_EXISTING, &file);
    free(n);
    errno = as_errno(error);
    LARGE_INTEGER size;
    const bool ordinary =
        !error && GetFileType(file) == FILE_TYPE_DISK && GetFileSizeEx(file, &size);
    *length = ordinary ? size.QuadPart : -1;
    return error ? NULL : stream_from(file);
}

/* A pipe or a device has nothing to sync. */
static DWORD write_and_close(HANDLE file, const char *bytes, size_t length) {
    DWORD error = 0, n_written = 0;
    for (; !error && length > 0; bytes += n_written, length -= n_written) {
        const DWORD n_bytes = (DWORD)un_min((int64_t)length, LARGEST_WRITE);
        error = error_unless(WriteFile(file, bytes, n_bytes, &n_written, NULL));
    }
    if (!error && GetFileType(file) == FILE_TYPE_DISK)
        error = error_unless(FlushFileBuffers(file));
    CloseHandle(file);
    return error;
}

static DWORD create_temporary(names *n, HANDLE *file) {
    static atomic_uint n_opened;
    wchar_t *slash = wcsrchr(wcscpy(n->temporary, n->target), L'\\');
    DWORD error = slash ? ERROR_FILE_EXISTS : ERROR_INVALID_NAME;
    while (error == ERROR_FILE_EXISTS) {
        swprintf(slash, TEMPORARY_NAME_LENGTH, L"\\unnorm-%lu-%u.tmp", GetCurrentProcessId(),
                 n_opened++);
        error = open_file(n->temporary, GENERIC_WRITE, CREATE_NEW, file);
    }
    return error;
}

/* Writes a new file beside `target`, and renames it. ReplaceFile hands on an old file's access
 * control list and streams, but may stop after it has removed that file. */
static DWORD replace(names *n, bool has_old, const void *bytes, size_t length) {
    HANDLE file = INVALID_HANDLE_VALUE;
    DWORD error = create_temporary(n, &file);
    if (error)
        return error;
    error = write_and_close(file, bytes, length);
    if (!error && has_old)
        error = error_unless(ReplaceFileW(n->target, n->temporary, NULL, 0, NULL, NULL));
    if (has_old ? error == ERROR_UNABLE_TO_MOVE_REPLACEMENT || error == ERROR_FILE_NOT_FOUND
                : !error)
        error = error_unless(MoveFileExW(n->temporary, n->target,
                                         MOVEFILE_REPLACE_EXISTING | MOVEFILE_WRITE_THROUGH));
    if (error)
        DeleteFileW(n->temporary);
    return error;
}

/* Whether only the renaming was at fault, as when another program has the file open. After any
 * other failure, such as a full disk, writing in place would only ruin the old file. */
static bool forbids_renaming(DWORD error) {
    return error == ERROR_ACCESS_DENIED || error == ERROR_SHARING_VIOLATION ||
           error == ERROR_UNABLE_TO_REMOVE_REPLACED || error == ERROR_NOT_SUPPORTED ||
           error == ERROR_FILENAME_EXCED_RANGE;
}

/* CREATE_ALWAYS would refuse a hidden file, and reset the attributes of any other. */
static DWORD write_in_place(const wchar_t *path, const void *bytes, size_t length) {
    HANDLE file = INVALID_HANDLE_VALUE;
    DWORD error = open_file(path, GENERIC_WRITE, TRUNCATE_EXISTING, &file);
    if (error == ERROR_FILE_NOT_FOUND)
        error = open_file(path, GENERIC_WRITE, OPEN_ALWAYS, &file);
    return error ? error : write_and_close(file, bytes, length);
}

/* Sets `target` to the name at the end of any links, if that is the file's only name. A rename
 * would leave its other names with the old contents. */
static bool find_only_name(HANDLE old, names *n) {
    BY_HANDLE_FILE_INFORMATION about;
    return GetFileInformationByHandle(old, &about) && about.nNumberOfLinks == 1 &&
           !check_length(GetFinalPathNameByHandleW(old, n->target, LONGEST_PATH, 0), LONGEST_PATH);
}

/* A rename needs this right, which a program that has the file open may withhold. */
static bool may_delete(const wchar_t *path) {
    HANDLE file = INVALID_HANDLE_VALUE;
    return !open_file(path, DELETE, OPEN_EXISTING, &file) && CloseHandle(file);
}

static DWORD write_to(names *n, const void *bytes, size_t length) {
    HANDLE old = INVALID_HANDLE_VALUE;
    DWORD error = open_file(n->path, GENERIC_WRITE | FILE_READ_ATTRIBUTES, OPEN_EXISTING, &old);
    const bool has_old = !error;
    if (!has_old && error != ERROR_FILE_NOT_FOUND)
        return error;
    if (has_old && GetFileType(old) != FILE_TYPE_DISK)
        return write_and_close(old, bytes, length);
    wcscpy(n->target, n->path);
    const bool may_rename = has_old ? find_only_name(old, n) && may_delete(n->target)
                                    : !has_attribute(n->path, FILE_ATTRIBUTE_REPARSE_POINT);
    if (has_old)
        CloseHandle(old);
    error = may_rename ? replace(n, has_old, bytes, length) : ERROR_NOT_SUPPORTED;
    return forbids_renaming(error) ? write_in_place(n->path, bytes, length) : error;
}

bool un_system_write(const char *path, const void *bytes, size_t length) {
    names *n = malloc(sizeof *n);
    DWORD error = n ? name_natively(path, n) : ERROR_NOT_ENOUGH_MEMORY;
    if (!error)
        error = write_to(n, bytes, length);
    free(n);
    errno = as_errno(error);
    return !error;
}
