// Asks for the core's number in generated code, on each core, after toggling a flag as HotSpot's probe of the CPU does.
#include "check.h"

int main(void) {
    // pushf; pop %rax; xor $0x200000, %eax; push %rax; popf; pushf; pop (%rdi)
    // push %rbx; mov $1, %eax; cpuid; mov %ebx, %eax; pop %rbx; ret
    static const unsigned char code[] = {0x9c, 0x58, 0x35, 0, 0, 0x20, 0,    0x50, 0x9d, 0x9c, 0x8f, 0x07,
                                         0x53, 0xb8, 1,    0, 0, 0,    0x0f, 0xa2, 0x89, 0xd8, 0x5b, 0xc3};
    enum { TRAP_FLAG = 0x100, MOST_CORES = 4 };
    unsigned (*identify)(long *) = map_code(code, sizeof code);
    cpu_set_t allowed, one;
    CHECK(sched_getaffinity(0, sizeof allowed, &allowed) == 0);
    for (int core = 0, visited = 0; core < CPU_SETSIZE && visited < MOST_CORES; core++) {
        if (CPU_ISSET(core, &allowed)) {
            CPU_ZERO(&one);
            CPU_SET(core, &one);
            CHECK(sched_setaffinity(0, sizeof one, &one) == 0);
            for (int twice = 0; twice < 2; twice++) {
                long flags;
                show("core", identify(&flags) >> 24);
                CHECK(!(flags & TRAP_FLAG));
            }
            if (!visited++) {
                midpoint();
            }
        }
    }
    CHECK(!memcmp(identify, code, sizeof code));
}
