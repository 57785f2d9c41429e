// Generates RDRAND in each way that compilers do: in place, behind mprotect, across a page's end, and for a child.
#include "check.h"

#include <cpuid.h>

// again: rdrand %rax; jnc again; ret
static const unsigned char RANDOM[] = {0x48, 0x0f, 0xc7, 0xf0, 0x73, 0xfa, 0xc3};
// mov $7, %eax; ret
static const unsigned char SEVEN[] = {0xb8, 7, 0, 0, 0, 0xc3};

static long run(void *code) {
    return ((long (*)(void))code)();
}

static void write_behind_mprotect(char *page, const void *code, size_t size) {
    CHECK(mprotect(page, PAGE, PROT_READ | PROT_WRITE) == 0);
    memcpy(page, code, size);
    CHECK(mprotect(page, PAGE, PROT_READ | PROT_EXEC) == 0);
}

int main(void) {
    unsigned a, b, c, d;
    __cpuid(1, a, b, c, d);
    require(c & bit_RDRND, "RDRAND");
    char *pages = mmap(NULL, 3 * PAGE, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(pages != MAP_FAILED);
    CHECK(run(memcpy(pages, SEVEN, sizeof SEVEN)) == 7);
    show("in place", run(memcpy(pages, RANDOM, sizeof RANDOM)));
    midpoint();
    for (size_t before = 1; before < sizeof RANDOM; before++) {
        show("across", run(memcpy(pages + 2 * PAGE - before, RANDOM, sizeof RANDOM)));
    }
    char *page = map_memory(PAGE, MAP_PRIVATE, -1);
    write_behind_mprotect(page, SEVEN, sizeof SEVEN);
    CHECK(run(page) == 7);
    write_behind_mprotect(page, RANDOM, sizeof RANDOM);
    show("behind mprotect", run(page));
    pid_t child = fork_child();
    if (child == 0) {
        show("child", run(pages) ^ run(page));
        _exit(0);
    }
    CHECK(reap(child) == 0);
    for (int round = 0; round < 300; round++) {
        a ^= run(page);
    }
    show("many", a);
}
