// Asks for leave to use state components. One that cannot be had is "not supported", and not an invalid argument.
#include "check.h"

enum { GET_SUPPORTED = 0x1021, REQUEST = 0x1023, REQUEST_FOR_GUESTS = 0x1025, SSE = 1, TILE_DATA = 18 };

int main(void) {
    unsigned long supported;
    require(syscall(SYS_arch_prctl, GET_SUPPORTED, &supported) == 0, "xstate permission");
    midpoint();
    CHECK_FAILS(syscall(SYS_arch_prctl, REQUEST, SSE), EOPNOTSUPP);
    CHECK_FAILS(syscall(SYS_arch_prctl, REQUEST, 63), EINVAL);
    CHECK(syscall(SYS_arch_prctl, REQUEST, TILE_DATA) == 0 || errno == EOPNOTSUPP);
    CHECK(syscall(SYS_arch_prctl, REQUEST_FOR_GUESTS, SSE) == -1);
    show("for guests", errno);
}
