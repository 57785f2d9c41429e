// Spends nearly all its time inside one string instruction.
#include "check.h"

#include "busy.h"

static long source[MIB / 8], target[MIB / 8];

static long loop(void) {
    do {
        source[MIB / 8 - 1]++;
        void *from = source, *to = target;
        long size = MIB;
        __asm__ volatile("rep movsb" : "+S"(from), "+D"(to), "+c"(size)::"memory");
        CHECK(target[MIB / 8 - 1] == source[MIB / 8 - 1]);
    } while (!stop);
    return target[MIB / 8 - 1];
}

int main(void) {
    CHECK(run_busy(loop) > 0);
}
