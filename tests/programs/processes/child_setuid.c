// Runs a setuid copy of itself, which under root belongs to an unprivileged user.
// unrecorded-child
#include "check.h"

#include <sys/prctl.h>
#include <sys/sendfile.h>
#include <sys/statvfs.h>

int main(int argc, char **argv) {
    if (argc > 1) {
        return geteuid() != (uid_t)atoi(argv[1]);
    }
    struct statvfs volume;
    CHECK(statvfs(".", &volume) == 0);
    require(!(volume.f_flag & ST_NOSUID) && prctl(PR_GET_NO_NEW_PRIVS, 0, 0, 0, 0) == 0, "setuid");
    uid_t owner = getuid() == 0 ? 65534 : getuid();
    int copy = create_file("copy", "");
    CHECK(sendfile(copy, open("/proc/self/exe", O_RDONLY), NULL, 64 * MIB) > 0);
    require(fchown(copy, owner, -1) == 0, "a second user");
    CHECK(fchmod(copy, 04750) == 0 && close(copy) == 0);
    pid_t child = fork_child();
    if (child == 0) {
        char expected[16];
        snprintf(expected, sizeof expected, "%u", owner);
        execle("./copy", "copy", expected, NULL, (char *[]){NULL});
        _exit(2);
    }
    CHECK(reap(child) == 0 && unlink("copy") == 0);
    midpoint();
    show("child", child);
}
