// Finds a conflicting lock, and reads other fcntl results.
#include "check.h"

int main(void) {
    int first = create_file("data", "locked"), second = open("data", O_RDWR | O_APPEND);
    struct flock held = {.l_type = F_WRLCK, .l_start = 1, .l_len = 3}, probe = {.l_type = F_RDLCK};
    struct f_owner_ex owner;
    CHECK(fcntl(first, F_SETLKW, &held) == 0);
    midpoint();
    CHECK(fcntl(second, F_OFD_GETLK, &probe) == 0 && probe.l_type == F_WRLCK && probe.l_len == 3);
    CHECK(fcntl(second, F_GETFL) & O_APPEND);
    CHECK(fcntl(first, F_DUPFD_CLOEXEC, 40) == 40 && fcntl(40, F_GETFD) == FD_CLOEXEC);
    CHECK(fcntl(first, F_SETOWN, getpid()) == 0 && fcntl(first, F_GETOWN_EX, &owner) == 0 && owner.pid == getpid());
    show("holder", probe.l_pid);
}
