// Restricts itself with Landlock, which then binds it, its child and the program that it execs.
#include "check.h"

#include <linux/landlock.h>
#include <sys/prctl.h>

static void try_files(void) {
    CHECK_FAILS(open("outside", O_WRONLY), EACCES);
    CHECK_FAILS(open("/proc/self/mem", O_RDWR), EACCES);
    int fd = create_file("allowed/inside", "text");
    void *text = map_memory(PAGE, MAP_SHARED, fd);
    show("inside", digest(text, 4));
    CHECK(munmap(text, PAGE) == 0 && unlink("allowed/inside") == 0);
}

int main(int count, UNUSED char **arguments) {
    if (count > 1) {
        try_files();
        return 0;
    }
    const struct landlock_ruleset_attr handled = {.handled_access_fs = LANDLOCK_ACCESS_FS_WRITE_FILE};
    long rules = syscall(SYS_landlock_create_ruleset, &handled, sizeof handled, 0);
    require(rules >= 0, "Landlock");
    close(create_file("outside", ""));
    CHECK(mkdir("allowed", 0755) == 0);
    const struct landlock_path_beneath_attr beneath = {LANDLOCK_ACCESS_FS_WRITE_FILE, open("allowed", O_PATH)};
    CHECK(syscall(SYS_landlock_add_rule, rules, LANDLOCK_RULE_PATH_BENEATH, &beneath, 0) == 0);
    CHECK(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 && syscall(SYS_landlock_restrict_self, rules, 0) == 0);
    try_files();
    midpoint();
    pid_t child = fork_child();
    if (child == 0) {
        exec_self("child");
    }
    CHECK(reap(child) == 0);
}
