/* With an argument it keeps some memory, borrows far more, and is killed. Without one it spins in two places, and
 * with -DCOUNTS its state never repeats. */
#include <signal.h>
#include <stdlib.h>
#include <string.h>

enum { MIB = 1 << 20 };
static char *volatile kept;

__attribute__((noipa)) static void fill_cache(void) {
    for (int entry = 0; entry < 3 * 1024; entry++) {
        kept = memset(malloc(1000), 1, 1000);
    }
}

__attribute__((noipa)) static void grow_log(int round) {
    static char *log;
    log = realloc(log, (round + 1) * MIB);
    memset(log + round * MIB, 1, MIB);
    kept = log;
}

__attribute__((noipa)) static void borrow(void) {
    kept = memset(malloc(40 * MIB), 1, 40 * MIB);
    free(kept);
}

__attribute__((noipa)) static void spin(long rounds) {
    for (volatile long round = 0; round < rounds; round++) {
    }
}

__attribute__((noipa)) static void retry(void) {
    spin(900000);
}

__attribute__((noipa)) static void back_off(void) {
    spin(100000);
}

int main(int argc, char **argv) {
    (void)argv;
    for (int round = 0; argc > 1 && round < 10; round++) {
        fill_cache();
        grow_log(round);
        if (round % 5 == 0) {
            borrow();
        }
    }
    if (argc > 1) {
        raise(SIGKILL);
    }
    for (;;) {
        retry();
        back_off();
#ifdef COUNTS
        kept++;
#endif
    }
}
