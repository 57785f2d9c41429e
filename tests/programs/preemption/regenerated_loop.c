// Writes a different loop to the same place just before each run of it, with no call between.
#include "check.h"

#include "busy.h"

static long loop(void) {
    // mov $100000, %ecx; xor %eax, %eax; again: add $STEP, %rax; dec %ecx; jne again; ret
    unsigned char code[] = {0xb9, 0xa0, 0x86, 0x01, 0x00, 0x31, 0xc0, 0x48,
                            0x83, 0xc0, 0x00, 0xff, 0xc9, 0x75, 0xf8, 0xc3};
    char *page = map_code(code, sizeof code);
    do {
        int step = progress % 100, padding = progress % 7;
        code[10] = step;
        memset(page, 0x90, padding);
        memcpy(page + padding, code, sizeof code);
        CHECK(((long (*)(void))page)() == 100000L * step);
        progress++;
    } while (!stop);
    return progress;
}

int main(void) {
    CHECK(run_busy(loop) > 0);
}
