// Calls the vsyscall page as old static programs do.
#include "check.h"

#define VSYSCALL(address, first, second)                                                                               \
    ({                                                                                                                 \
        long result;                                                                                                   \
        void *a = (first), *b = (second);                                                                              \
        __asm__ volatile("mov %%rsp, %%rbx; sub $128, %%rsp; and $-16, %%rsp\n"                                        \
                         "mov $" #address ", %%rax; xor %%edx, %%edx; call *%%rax; mov %%rbx, %%rsp"                   \
                         : "=a"(result), "+D"(a), "+S"(b)::"rbx", "rcx", "rdx", "r8", "r9", "r10", "r11", "memory");   \
        result;                                                                                                        \
    })

static bool has_vsyscall_page(void) {
    char line[512];
    bool is_found = false;
    FILE *maps = fopen("/proc/self/maps", "r");
    while (fgets(line, sizeof line, maps)) {
        is_found |= strstr(line, "[vsyscall]") != NULL;
    }
    fclose(maps);
    return is_found;
}

int main(void) {
    require(has_vsyscall_page(), "the vsyscall page");
    for (int round = 0; round < 2; round++) {
        struct timeval now;
        unsigned core = -1;
        CHECK(VSYSCALL(0xffffffffff600000, &now, NULL) == 0);
        long seconds = VSYSCALL(0xffffffffff600400, NULL, NULL);
        CHECK(VSYSCALL(0xffffffffff600800, &core, NULL) == 0 && core < CPU_SETSIZE);
        CHECK(labs(seconds - now.tv_sec) < 100 && labs(seconds - time(NULL)) < 100);
        printf("%ld %ld %u\n", seconds, now.tv_usec, core);
        midpoint();
    }
}
