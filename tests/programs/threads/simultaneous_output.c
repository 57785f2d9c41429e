// Threads write lines with no lock, so that the writes overlap, and end in another order than they began.
#include "check.h"

enum { THREADS = 4, LINES = 300 };

static void *write_lines(void *number) {
    for (int line = 0; line < LINES; line++) {
        CHECK(dprintf(STDOUT_FILENO, "thread %ld line %d\n", (long)number, line) > 0);
        if (!number && line == LINES / 2) {
            midpoint();
        }
    }
    return NULL;
}

int main(void) {
    pthread_t threads[THREADS];
    for (long i = 0; i < THREADS; i++) {
        threads[i] = start_thread(write_lines, (void *)i);
    }
    for (int i = 0; i < THREADS; i++) {
        join_thread(threads[i]);
    }
}
