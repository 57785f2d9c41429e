// scatter MIB SECONDS: keeps that much memory resident, and writes to 10,000 random pages of it a second.
#include <stdlib.h>
#include <string.h>
#include <time.h>

int main(int count, char **arguments) {
    if (count != 3) {
        return 2;
    }
    size_t pages = strtoul(arguments[1], NULL, 10) * 256;
    volatile char *memory = malloc(pages * 4096);
    for (size_t page = 0; page < pages; page++) {
        memset((char *)memory + page * 4096, 1, 4096);
    }
    struct timespec next;
    clock_gettime(CLOCK_MONOTONIC, &next);
    for (long millisecond = 0; millisecond < atol(arguments[2]) * 1000; millisecond++) {
        for (int write = 0; write < 10; write++) {
            memory[(size_t)random() % pages * 4096]++;
        }
        next.tv_sec += (next.tv_nsec += 1000000) / 1000000000;
        next.tv_nsec %= 1000000000;
        clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &next, NULL);
    }
}
