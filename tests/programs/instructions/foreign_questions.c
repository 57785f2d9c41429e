// Asks for its id and the time through the 32-bit entry.
#include "check.h"

static long ask(long number, long first, void *second) {
    __asm__ volatile("int $0x80" : "+a"(number) : "b"(first), "c"(second) : "r8", "r9", "r10", "r11", "memory");
    return number;
}

HANDLER(on_missing_entry) {
    require(false, "int 0x80");
}

int main(void) {
    enum { GETPID = 20, CLOCK_GETTIME64 = 403 };
    handle(SIGSEGV, on_missing_entry, SA_NODEFER);
    struct timespec *now = (struct timespec *)map_memory(PAGE, MAP_PRIVATE | MAP_32BIT, -1);
    for (int round = 0; round < 2; round++) {
        CHECK(ask(GETPID, 0, NULL) == getpid());
        CHECK(ask(CLOCK_GETTIME64, CLOCK_REALTIME, now) == 0 && labs(now->tv_sec - time(NULL)) < 100);
        show("nanoseconds", now->tv_nsec);
        midpoint();
    }
}
