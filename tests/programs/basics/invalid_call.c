// Gets ENOSYS for call numbers that no kernel has.
#include "check.h"

int main(void) {
    CHECK_FAILS(syscall(9999), ENOSYS);
    midpoint();
    CHECK_FAILS(syscall(-5), ENOSYS);
    CHECK_FAILS(syscall(SYS_tuxcall), ENOSYS);
    show("errno", errno);
}
