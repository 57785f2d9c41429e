// mlockall without privilege, under a limit that just holds the program. Only its own memory is locked.
// harmed when detached: the agent's mappings stay, and count against the limit
#include "check.h"
#include <linux/capability.h>
#include <sys/resource.h>

static long count_bytes(bool only_locked, bool of_agent) {
    char line[512];
    long total = 0, bytes = 0;
    FILE *maps = fopen("/proc/self/smaps", "r");
    while (fgets(line, sizeof line, maps)) {
        unsigned long start, end, inode;
        char access[5];
        if (sscanf(line, "%lx-%lx %4s %*s %*s %lu", &start, &end, access, &inode) == 4) {
            bool is_trampoline = access[2] == 'x' && inode == 0 && !strchr(line, '[');
            bool is_agents = strstr(line, "forensics-") || is_trampoline || access[3] == 's';
            bytes = is_agents == of_agent && !strstr(line, "vsyscall") ? end - start : 0;
        } else if (strncmp(line, "VmFlags:", 8) == 0 && (!only_locked || strstr(line, " lo"))) {
            total += bytes;
        }
    }
    fclose(maps);
    return total;
}

static void drop_lock_privilege(void) {
    struct __user_cap_header_struct header = {_LINUX_CAPABILITY_VERSION_3, 0};
    struct __user_cap_data_struct sets[2];
    CHECK(syscall(SYS_capget, &header, sets) == 0);
    sets[0].effective &= ~(1U << CAP_IPC_LOCK);
    CHECK(syscall(SYS_capset, &header, sets) == 0);
}

static void limit_to(long bytes) {
    struct rlimit limit;
    CHECK(getrlimit(RLIMIT_MEMLOCK, &limit) == 0);
    limit.rlim_cur = bytes;
    require(setrlimit(RLIMIT_MEMLOCK, &limit) == 0, "so much locked memory");
}

int main(void) {
    enum { PAGES = 128, SPECIAL_BYTES = 16 * PAGE };
    char *memory = map_memory(PAGES * PAGE, MAP_PRIVATE, -1);
    CHECK(mprotect(memory + PAGE, PAGE, PROT_NONE) == 0);
    long own = count_bytes(false, false);
    limit_to(own + 4 * MIB);
    CHECK(mlockall(MCL_CURRENT | MCL_ONFAULT) == 0 && count_bytes(true, true) == 0 && munlockall() == 0);

    drop_lock_privilege();
    limit_to(own - 8 * PAGE);
    CHECK_FAILS(mlockall(MCL_CURRENT), ENOMEM);
    CHECK(count_bytes(true, false) == 0);
    limit_to(own + MIB);
    CHECK(mlockall(MCL_CURRENT | MCL_FUTURE) == 0);
    CHECK(count_bytes(true, false) >= own - SPECIAL_BYTES);
    unsigned char resident;
    CHECK(mincore(memory + (PAGES - 1) * PAGE, PAGE, &resident) == 0 && resident & 1);

    CHECK(read(open("/dev/zero", O_RDONLY), memory + 2 * PAGE, (PAGES - 2) * PAGE) > 0);
    midpoint();
    CHECK(count_bytes(true, true) == 0);
    map_memory(MIB - SPECIAL_BYTES, MAP_PRIVATE, -1);
    CHECK_FAILS(mmap(NULL, MIB, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), EAGAIN);
    puts("locked");
}
