// Runs other code at an address, with no call after it, before it writes RDTSC there.
#include "check.h"

int main(void) {
    // again: dec %edi; jne again; ret
    static const unsigned char loop[] = {0xff, 0xcf, 0x75, 0xfc, 0xc3};
    static const unsigned char counter[] = {0x0f, 0x31, 0xc3};
    unsigned (*code)(int) = map_code(loop, sizeof loop);
    for (int round = 0; round < 4; round++) {
        memcpy(code, loop, sizeof loop);
        code(1000000);
        memcpy(code, counter, sizeof counter);
        show("counter", code(0));
        if (round == 1) {
            midpoint();
        }
    }
}
