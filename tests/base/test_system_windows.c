/* Files as Windows names and shares them. */
#include <errno.h>
#include <pthread.h>
#include <stdio.h>
#include <wchar.h>
#include <windows.h>

#include "base/system.h"
#include "support/files.h"

static HANDLE held_open(const wchar_t *path, DWORD sharing) {
    HANDLE file = CreateFileW(path, GENERIC_READ, sharing, NULL, OPEN_EXISTING, 0, NULL);
    assert_true(file != INVALID_HANDLE_VALUE);
    return file;
}

static DWORD file_number(const wchar_t *path) {
    BY_HANDLE_FILE_INFORMATION about = {0};
    HANDLE file = held_open(path, FILE_SHARE_READ);
    assert_true(GetFileInformationByHandle(file, &about) && CloseHandle(file));
    return about.nFileIndexLow;
}

TEST(names_are_in_utf_8) {
    assert_true(CreateDirectoryW(L"\u6a21\u578b", NULL));
    save("模型/é𝛉", "old");
    save("模型\\é𝛉", "new");
    assert_holds("模型/../模型/é𝛉", "new");
    assert_true(DeleteFileW(L"\u6a21\u578b\\\u00e9\U0001d6c9"));
    assert_true(RemoveDirectoryW(L"\u6a21\u578b"));
    fails(unnorm_model_save(model_with(""), "latin-\xe9"), UNNORM_ERROR_IO, "cannot write");
    assert_int_equal(errno, EILSEQ);
}

TEST(a_path_may_be_longer_than_260_characters) {
    char name[256] = "";
    memset(name, 'n', 255);
    save(name, "old");
    save(name, "new");
    assert_holds(name, "new");
    wchar_t path[1024] = L"\\\\?\\";
    const DWORD length = 4 + GetCurrentDirectoryW(512, path + 4);
    path[length] = L'\\';
    wmemset(path + length + 1, L'n', 255);
    assert_true(DeleteFileW(path));
}

TEST(an_old_file_is_replaced_and_not_written_over) {
    save("replaced", "old");
    const DWORD old = file_number(L"replaced");
    save("replaced", "new\r\n\x1a\n");
    assert_int_not_equal(file_number(L"replaced"), old);
    assert_holds("replaced", "new\r\n\x1a\n");
    assert_true(DeleteFileW(L"replaced"));
}

TEST(a_read_only_file_is_not_overwritten) {
    save("locked", "old");
    assert_true(SetFileAttributesW(L"locked", FILE_ATTRIBUTE_READONLY));
    /* Wine lets root write anything. */
    HANDLE file = CreateFileW(L"locked", GENERIC_WRITE, 0, NULL, OPEN_EXISTING, 0, NULL);
    if (file == INVALID_HANDLE_VALUE) {
        fails(unnorm_model_save(model_with("new"), "locked"), UNNORM_ERROR_IO, "denied");
        assert_holds("locked", "old");
    }
    assert_true(file == INVALID_HANDLE_VALUE || CloseHandle(file));
    assert_true(SetFileAttributesW(L"locked", FILE_ATTRIBUTE_NORMAL) && DeleteFileW(L"locked"));
    if (file != INVALID_HANDLE_VALUE)
        skip();
}

TEST(a_file_that_is_open_elsewhere_is_written_if_its_holder_allows) {
    save("held", "a longer, older text");
    HANDLE file = held_open(L"held", FILE_SHARE_READ);
    fails(unnorm_model_save(model_with("new"), "held"), UNNORM_ERROR_IO, "denied");
    assert_holds("held", "a longer, older text");
    CloseHandle(file);
    file = held_open(L"held", FILE_SHARE_READ | FILE_SHARE_WRITE);
    save("held", "new");
    assert_holds("held", "new");
    assert_true(CloseHandle(file) && DeleteFileW(L"held"));
}

TEST(a_hard_link_leads_to_the_new_contents) {
    save("first", "old");
    assert_true(CreateHardLinkW(L"twin", L"first", NULL));
    save("twin", "new");
    assert_holds("first", "new");
    assert_true(DeleteFileW(L"first") && DeleteFileW(L"twin"));
}

static void *echo_and_close(void *pipes) {
    HANDLE *ends = pipes;
    static char bytes[1 << 18];
    DWORD length = 0, n_moved = 0;
    ConnectNamedPipe(ends[0], NULL);
    while (ReadFile(ends[0], bytes + length, sizeof bytes - length, &n_moved, NULL))
        length += n_moved;
    ConnectNamedPipe(ends[1], NULL);
    WriteFile(ends[1], bytes, length, &n_moved, NULL);
    FlushFileBuffers(ends[1]);
    CloseHandle(ends[0]);
    CloseHandle(ends[1]);
    return NULL;
}

TEST(a_model_longer_than_a_pipe_s_buffer_goes_through_one) {
    const char *text = memset(zeroed(200001, 1), 'x', 200000);
    char paths[2][64];
    HANDLE ends[2];
    for (int i = 0; i < 2; i++) {
        snprintf(paths[i], sizeof *paths, "\\\\.\\pipe\\unnorm-%lu-%d", GetCurrentProcessId(), i);
        ends[i] = CreateNamedPipeA(paths[i], PIPE_ACCESS_DUPLEX, 0, 1, 4096, 4096, 0, NULL);
        assert_true(ends[i] != INVALID_HANDLE_VALUE);
    }
    pthread_t echo;
    assert_int_equal(pthread_create(&echo, NULL, echo_and_close, ends), 0);
    save(paths[0], text);
    assert_holds(paths[1], text);
    pthread_join(echo, NULL);
}

TEST(the_system_tells_of_its_memory) {
    assert_in_range(un_system_installed_memory(), 1 << 28, INT64_C(1) << 50);
    assert_in_range(un_system_resident_memory(), 1, un_system_installed_memory());
    assert_in_range(un_system_stack_bytes(), 1 << 16, 1 << 26);
    assert_true(un_system_can_map(1 << 20));
    assert_false(un_system_can_map(INT64_C(1) << 60));
}

static char folder[32];

static int enter_a_folder(void **state) {
    (void)state;
    snprintf(folder, sizeof folder, "system-%lu", GetCurrentProcessId());
    return !CreateDirectoryA(folder, NULL) || !SetCurrentDirectoryA(folder);
}

TEST(no_temporary_file_is_left) {
    assert_true(SetCurrentDirectoryA("..") && RemoveDirectoryA(folder));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(names_are_in_utf_8),
        cmocka_unit_test(a_path_may_be_longer_than_260_characters),
        cmocka_unit_test(an_old_file_is_replaced_and_not_written_over),
        cmocka_unit_test(a_read_only_file_is_not_overwritten),
        cmocka_unit_test(a_file_that_is_open_elsewhere_is_written_if_its_holder_allows),
        cmocka_unit_test(a_hard_link_leads_to_the_new_contents),
        cmocka_unit_test(a_model_longer_than_a_pipe_s_buffer_goes_through_one),
        cmocka_unit_test(the_system_tells_of_its_memory),
        cmocka_unit_test(no_temporary_file_is_left),
    };
    return cmocka_run_group_tests(tests, enter_a_folder, NULL);
}
