// Loops in generated code, where only memory tells two iterations apart.
#include "check.h"

#include "busy.h"

static long loop(void) {
    // again: incq (%rdi); cmpl $0, (%rsi); je again; ret
    static const unsigned char code[] = {0x48, 0xff, 0x07, 0x83, 0x3e, 0x00, 0x74, 0xf8, 0xc3};
    // It lies right after a hole, so nothing before it can be read.
    char *hole = map_memory(2 * PAGE, MAP_PRIVATE, -1);
    CHECK(munmap(hole, PAGE) == 0 && mprotect(hole + PAGE, PAGE, PROT_READ | PROT_WRITE | PROT_EXEC) == 0);
    void (*count)(volatile long *, volatile int *) = memcpy(hole + PAGE, code, sizeof code);
    count(&progress, &stop);
    return progress;
}

int main(void) {
    CHECK(run_busy(loop) > 0);
}
