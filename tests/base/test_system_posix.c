/* Files as open() would treat them, and the limits of containers. */
#include <errno.h>
#include <glob.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "base/sizes.h"
#include "base/system.h"
#include "support/files.h"

enum {
    NOBODY = 65534,
    SOMEBODY = 1234,
    PART_OF_A_FILE = 20 /* Bytes. */
};

static struct stat about(const char *path) {
    struct stat found;
    assert_int_equal(lstat(path, &found), 0);
    return found;
}

/* Root may write anything, so it saves as nobody. Gives the error's number. */
static int save_without_privilege(const char *path, const char *text) {
    const unnorm_model *model = model_with(text);
    const uid_t user = geteuid();
    if (user == 0 && seteuid(NOBODY) != 0)
        skip();
    const int error = unnorm_model_save(model, path) == UNNORM_OK ? 0 : errno;
    assert_int_equal(seteuid(user), 0);
    return error;
}

TEST(a_failed_save_leaves_the_old_file_and_nothing_else) {
    assert_int_equal(mkdir("full", 0755), 0);
    save("full/model", "old");
    struct rlimit usual;
    getrlimit(RLIMIT_FSIZE, &usual);
    signal(SIGXFSZ, SIG_IGN);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){PART_OF_A_FILE, usual.rlim_max});
    const unnorm_status status = unnorm_model_save(model_with("new"), "full/model");
    setrlimit(RLIMIT_FSIZE, &usual);
    fails(status, UNNORM_ERROR_IO, "full/model");
    assert_holds("full/model", "old");
    assert_int_equal(remove("full/model"), 0);
    assert_int_equal(rmdir("full"), 0);
}

/* Passing the limit on a file's size kills the child in the middle of its write. */
TEST(a_kill_during_saving_leaves_the_old_file) {
    save("killed", "old");
    const unnorm_model *model = model_with("new");
    const pid_t child = fork();
    if (child == 0) {
        signal(SIGXFSZ, SIG_DFL);
        setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
        setrlimit(RLIMIT_FSIZE, &(struct rlimit){PART_OF_A_FILE, PART_OF_A_FILE});
        _exit((int)unnorm_model_save(model, "killed"));
    }
    int ending = 0;
    assert_int_equal(waitpid(child, &ending, 0), child);
    assert_true(WIFSIGNALED(ending));
    assert_holds("killed", "old");
}

TEST(a_read_only_file_is_not_overwritten) {
    save("locked", "old");
    assert_int_equal(chmod("locked", 0444), 0);
    assert_int_equal(save_without_privilege("locked", "new"), EACCES);
    assert_holds("locked", "old");
}

TEST(a_file_keeps_its_owner_and_mode_whoever_saves) {
    save("theirs", "old");
    if (chown("theirs", SOMEBODY, SOMEBODY) != 0)
        skip();
    assert_int_equal(chmod("theirs", 0626), 0);
    save("theirs", "by root");
    assert_int_equal(save_without_privilege("theirs", "by nobody"), 0);
    assert_holds("theirs", "by nobody");
    assert_int_equal(about("theirs").st_uid, SOMEBODY);
    assert_int_equal(about("theirs").st_gid, SOMEBODY);
    assert_int_equal(about("theirs").st_mode & 0777, 0626);
}

#ifdef __APPLE__
#define setxattr(...) setxattr(__VA_ARGS__, 0)
#define getxattr(...) getxattr(__VA_ARGS__, 0, 0)
#endif

TEST(a_file_keeps_its_extended_attributes) {
    save("tagged", "old");
    if (setxattr("tagged", "user.colour", "red", 4, 0) != 0)
        skip();
    save("tagged", "new");
    char colour[8] = "";
    assert_int_equal(getxattr("tagged", "user.colour", colour, sizeof colour), 4);
    assert_string_equal(colour, "red");
}

TEST(a_writable_file_in_a_closed_folder_is_written) {
    assert_int_equal(mkdir("closed", 0755), 0);
    save("closed/open", "a longer, older text");
    assert_int_equal(chmod("closed/open", 0666) | chmod("closed", 0555), 0);
    assert_int_equal(save_without_privilege("closed/open", "new"), 0);
    assert_int_equal(save_without_privilege("closed/other", "new"), EACCES);
    assert_holds("closed/open", "new");
    assert_int_equal(chmod("closed", 0755), 0);
}

TEST(a_name_may_be_as_long_as_the_system_allows) {
    char name[257] = "";
    memset(name, 'n', 255);
    save(name, "old");
    save(name, "new");
    assert_holds(name, "new");
    name[255] = 'n';
    fails(unnorm_model_save(model_with(""), name), UNNORM_ERROR_IO, "too long");
}

TEST(links_of_every_kind_lead_to_the_new_contents) {
    assert_int_equal(mkdir("deep", 0755), 0);
    assert_int_equal(symlink("deep/second", "first") | symlink("../end", "deep/second"), 0);
    save("first", "through dangling links");
    assert_true(S_ISLNK(about("first").st_mode));
    assert_holds("end", "through dangling links");
    save("first", "through links");
    assert_holds("end", "through links");
    assert_int_equal(link("end", "twin"), 0);
    save("twin", "through a hard link");
    assert_holds("end", "through a hard link");
    assert_int_equal(symlink("loop", "loop"), 0);
    fails(unnorm_model_save(model_with(""), "loop"), UNNORM_ERROR_IO, "symbolic link");
}

TEST(a_descriptor_s_name_writes_to_the_open_file) {
    FILE *file = fopen("held", "wb");
    char name[32];
    snprintf(name, sizeof name, "/dev/fd/%d", fileno(file));
    save(name, "new");
    assert_holds(name, "new");
    fclose(file);
}

TEST(a_model_longer_than_a_pipe_s_buffer_goes_through_one) {
    const char *text = memset(zeroed(200001, 1), 'x', 200000);
    const unnorm_model *model = model_with(text);
    assert_int_equal(mkfifo("pipe", 0600), 0);
    const pid_t child = fork();
    if (child == 0)
        _exit((int)unnorm_model_save(model, "pipe"));
    assert_holds("pipe", text);
    int ending = -1;
    assert_int_equal(waitpid(child, &ending, 0), child);
    assert_int_equal(ending, 0);
}

TEST(an_endless_device_is_refused_at_its_first_bytes) {
    unnorm_model *model = NULL;
    fails(unnorm_model_load("/dev/zero", &model), UNNORM_ERROR_FORMAT, "not a libunnorm model");
}

/* Makes the folders on the way, too. */
static void write_text(const char *path, const char *text) {
    for (const char *slash = strchr(path, '/'); slash; slash = strchr(slash + 1, '/'))
        mkdir(memcpy(zeroed(slash - path + 1, 1), path, (size_t)(slash - path)), 0755);
    assert_true(un_system_write(path, text, strlen(text)));
}

TEST(a_container_s_limit_is_the_least_of_its_groups) {
    assert_int_equal(un_system_container_memory("."), INT64_MAX);
    write_text("proc/self/cgroup", "0::/jobs/one\n");
    write_text("sys/fs/cgroup/jobs/one/memory.max", "max\n");
    assert_int_equal(un_system_container_memory("."), INT64_MAX);
    write_text("sys/fs/cgroup/jobs/memory.max", "3000\n");
    write_text("sys/fs/cgroup/memory.max", "4000\n");
    assert_int_equal(un_system_container_memory("."), 3000);
    write_text("proc/self/cgroup", "5:cpu:/jobs\n4:memory:/seen/only/from/outside\n");
    write_text("sys/fs/cgroup/memory/memory.limit_in_bytes", "5000\n");
    assert_int_equal(un_system_container_memory("."), 5000);
}

static char folder[] = "system-XXXXXX";

static int enter_a_folder(void **state) {
    (void)state;
    return !mkdtemp(folder) || chmod(folder, 0777) != 0 || chdir(folder) != 0;
}

static int remove_the_folder(void **state) {
    (void)state;
    const char *const depths[] = {"*/*/*/*/*/*", "*/*/*/*/*", "*/*/*/*", "*/*/*", "*/*", "*"};
    for (int i = 0; i < UN_COUNT(depths); i++) {
        glob_t found = {0};
        glob(depths[i], 0, NULL, &found);
        for (size_t j = 0; j < found.gl_pathc; j++)
            remove(found.gl_pathv[j]);
        globfree(&found);
    }
    return chdir("..") != 0 || rmdir(folder) != 0;
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_failed_save_leaves_the_old_file_and_nothing_else),
        cmocka_unit_test(a_kill_during_saving_leaves_the_old_file),
        cmocka_unit_test(a_read_only_file_is_not_overwritten),
        cmocka_unit_test(a_file_keeps_its_owner_and_mode_whoever_saves),
        cmocka_unit_test(a_file_keeps_its_extended_attributes),
        cmocka_unit_test(a_writable_file_in_a_closed_folder_is_written),
        cmocka_unit_test(a_name_may_be_as_long_as_the_system_allows),
        cmocka_unit_test(links_of_every_kind_lead_to_the_new_contents),
        cmocka_unit_test(a_descriptor_s_name_writes_to_the_open_file),
        cmocka_unit_test(a_model_longer_than_a_pipe_s_buffer_goes_through_one),
        cmocka_unit_test(an_endless_device_is_refused_at_its_first_bytes),
        cmocka_unit_test(a_container_s_limit_is_the_least_of_its_groups),
    };
    return cmocka_run_group_tests(tests, enter_a_folder, remove_the_folder);
}
