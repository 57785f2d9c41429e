// Reads what differs between cores through LSL, SGDT and SIDT, and tries RDPMC and RDPRU, which a machine may refuse.
#include "check.h"

#include <setjmp.h>

static sigjmp_buf refused;

HANDLER(on_refusal) {
    siglongjmp(refused, number);
}

#define TRY(name, ...)                                                                                                 \
    do {                                                                                                               \
        int signal = sigsetjmp(refused, 1);                                                                            \
        if (!signal) {                                                                                                 \
            __asm__ volatile(__VA_ARGS__);                                                                             \
        }                                                                                                              \
        show(name, signal ? -signal : (long)low + digest(table, sizeof table));                                        \
    } while (0)

static void read_all(int core) {
    enum { CORE_SELECTOR = 15 * 8 + 3, CORE_MASK = 0xfff };
    static unsigned low, high;
    static char table[10];
    bool is_valid;
    __asm__ volatile("lsl %2, %0" : "=r"(low), "=@ccz"(is_valid) : "r"(CORE_SELECTOR));
    CHECK(is_valid && (low & CORE_MASK) == (unsigned)core);
    show("core", low);
    __asm__ volatile("lsl %2, %0" : "+r"(low), "=@ccz"(is_valid) : "r"(0));
    CHECK(!is_valid && (low & CORE_MASK) == (unsigned)core);
    TRY("sgdt", "sgdt %0" : "=m"(table));
    TRY("sidt", "sidt %0" : "=m"(table));
    TRY("rdpmc", "rdpmc" : "=a"(low), "=d"(high) : "c"(0));
    TRY("rdpru", "rdpru" : "=a"(low), "=d"(high) : "c"(0) : "cc");
}

int main(void) {
    handle(SIGSEGV, on_refusal, 0);
    handle(SIGILL, on_refusal, 0);
    cpu_set_t allowed, one;
    CHECK(sched_getaffinity(0, sizeof allowed, &allowed) == 0);
    for (int core = 0, visited = 0; core < CPU_SETSIZE && visited < 2; core++) {
        if (CPU_ISSET(core, &allowed)) {
            CPU_ZERO(&one);
            CPU_SET(core, &one);
            CHECK(sched_setaffinity(0, sizeof one, &one) == 0);
            read_all(core);
            if (!visited++) {
                midpoint();
            }
        }
    }
}
