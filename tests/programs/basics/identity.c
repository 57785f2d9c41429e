// Reads its process, user and group ids.
#include "check.h"

int main(void) {
    uid_t real = -1, effective = -1, saved = -1;
    gid_t groups[256];
    CHECK(getresuid(&real, &effective, &saved) == 0);
    CHECK(real == getuid() && effective == geteuid() && saved == effective);
    midpoint();
    gid_t real_group = -1, effective_group = -1, saved_group = -1;
    CHECK(getresgid(&real_group, &effective_group, &saved_group) == 0 && real_group == getgid());
    int count = getgroups(256, groups);
    CHECK(count >= 0 && count == getgroups(0, NULL));
    CHECK(getpid() == gettid());
    show("groups", digest(groups, count * sizeof *groups));
    printf("pid %d parent %d group %d session %d\n", getpid(), getppid(), getpgrp(), getsid(0));
}
