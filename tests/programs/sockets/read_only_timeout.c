// Waits with a timeout in read-only memory, which the kernel fails to update without failing the call.
#include "check.h"

static const struct timespec NANOSECONDS = {0, 1000000};
static const struct timeval MICROSECONDS = {0, 1000};

int main(void) {
    CHECK(syscall(SYS_ppoll, NULL, 0, &NANOSECONDS, NULL, 8) == 0);
    midpoint();
    CHECK(syscall(SYS_pselect6, 0, NULL, NULL, NULL, &NANOSECONDS, NULL) == 0);
    CHECK(syscall(SYS_select, 0, NULL, NULL, NULL, &MICROSECONDS) == 0);
    puts("timed out");
}
