// Loops in generated code, where only memory tells two iterations apart.
#include "check.h"

#include "busy.h"

static long loop(void) {
    // again: incq (%rdi); cmpl $0, (%rsi); je again; ret
    static const unsigned char code[] = {0x48, 0xff, 0x07, 0x83, 0x3e, 0x00, 0x74, 0xf8, 0xc3};
    void (*count)(volatile long *, volatile int *) = map_code(code, sizeof code);
    count(&progress, &stop);
    return progress;
}

int main(void) {
    CHECK(run_busy(loop) > 0);
}
