// Execs a script, through its interpreter line.
#include "check.h"

int main(void) {
    int fd = create_file("script", "#!/bin/sh\necho script $$\nexit $1\n");
    CHECK(fchmod(fd, 0755) == 0 && close(fd) == 0);
    pid_t child = fork_child();
    if (child == 0) {
        execl("./script", "script", "12", NULL);
        _exit(1);
    }
    midpoint();
    CHECK(reap(child) == 12);
}
