// Changes a different word in each iteration, with registers that repeat on every pass.
#include "check.h"

#include "busy.h"

enum { WORDS = 1 << 17 };

static long table[WORDS];

static long loop(void) {
    long index = 0;
    do {
        __asm__ volatile("incq %0" : "+m"(table[index]));
        index = (index + 521) % WORDS;
    } while (!stop);
    long sum = 0;
    for (int i = 0; i < WORDS; i++) {
        CHECK(table[0] - table[i] <= 1);
        sum += table[i];
    }
    return sum;
}

int main(void) {
    CHECK(run_busy(loop) > 0);
}
