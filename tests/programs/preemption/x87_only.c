// Computes in a loop where only the x87 stack tells two iterations apart.
#include "check.h"

#include "busy.h"

static long loop(void) {
    static const double one = 1;
    long count;
    __asm__ volatile("fldz\n"
                     "1: faddl %2; cmpl $0, %1; je 1b\n"
                     "fistpll %0"
                     : "=m"(count)
                     : "m"(stop), "m"(one)
                     : "st(7)");
    return count;
}

int main(void) {
    CHECK(run_busy(loop) > 0);
}
