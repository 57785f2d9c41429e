// Makes calls whose outputs are read-only or cut short, where the kernel has nothing to write.
#include "check.h"

#include <linux/capability.h>

int main(void) {
    static const struct __user_cap_header_struct header = {_LINUX_CAPABILITY_VERSION_3, 0};
    struct __user_cap_data_struct sets[2];
    CHECK(syscall(SYS_capget, &header, sets) == 0 && syscall(SYS_capset, &header, sets) == 0);
    // A struct sched_attr with its size, and the highest niceness.
    static const uint32_t attributes[12] = {[0] = sizeof attributes, [4] = 19};
    CHECK(syscall(SYS_sched_setattr, 0, attributes, 0) == 0);
    midpoint();

    char *page = map_memory(2 * PAGE, MAP_PRIVATE, -1), *end = page + PAGE;
    CHECK(munmap(end, PAGE) == 0);
    memset(page, 0x55, PAGE);
    struct __user_cap_header_struct old_header = {_LINUX_CAPABILITY_VERSION_1, 0};
    CHECK(syscall(SYS_capget, &old_header, end - sizeof *sets) == 0);
    show("capabilities", digest(page, PAGE));
    require(syscall(SYS_get_mempolicy, NULL, end - 1024 / 8, 1024 + 1, NULL, 0) == 0, "NUMA");
    show("nodes", digest(page, PAGE));
}
