// Has capget write its version into the header, then both sets of capabilities.
#include "check.h"

#include <linux/capability.h>

int main(void) {
    struct __user_cap_header_struct header = {0, 0};
    struct __user_cap_data_struct sets[2];
    memset(sets, 0xff, sizeof sets);
    CHECK(syscall(SYS_capget, &header, NULL) == 0 && header.version == _LINUX_CAPABILITY_VERSION_3);
    midpoint();
    CHECK(syscall(SYS_capget, &header, sets) == 0 && sets[1].permitted != UINT32_MAX);
    show("capabilities", digest(sets, sizeof sets));
}
