// calls clock|getppid: prints the nanoseconds of CPU time that one clock read or one empty system call takes.
#include <stdio.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum { ROUNDS = 7, CALLS = 300000 };

static double now_ns(clockid_t clock) {
    struct timespec now;
    clock_gettime(clock, &now);
    return now.tv_sec * 1e9 + now.tv_nsec;
}

int main(int count, char **arguments) {
    int reads_clock = count > 1 && strcmp(arguments[1], "clock") == 0;
    double best = 1e9;
    for (int round = 0; round < ROUNDS; round++) {
        double start = now_ns(CLOCK_THREAD_CPUTIME_ID);
        for (int call = 0; call < CALLS; call++) {
            reads_clock ? (void)now_ns(CLOCK_MONOTONIC) : (void)getppid();
        }
        double each = (now_ns(CLOCK_THREAD_CPUTIME_ID) - start) / CALLS;
        best = each < best ? each : best;
    }
    printf("%.1f\n", best);
}
