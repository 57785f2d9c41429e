// busy_threads [registers|memory [ROUNDS]]: two threads that compute without making calls, and count in that place.
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

enum { STEPS_IN_A_ROUND = 1500000000 };

static long steps;

static void *count_in_registers(void *unused) {
    unsigned long state = 1;
    for (long step = 0; step < steps; step++) {
        state = state * 6364136223846793005UL + 1;
        __asm__ volatile("" : "+r"(state));
    }
    return unused;
}

// The tightest loop, in which no register tells one round from another.
static void *count_in_memory(void *unused) {
    long left = 2 * steps;
    __asm__ volatile("1: decq %0; jnz 1b" : "+m"(left));
    return unused;
}

int main(int count, char **arguments) {
    void *(*compute)(void *) = count > 1 && strcmp(arguments[1], "memory") == 0 ? count_in_memory : count_in_registers;
    steps = STEPS_IN_A_ROUND * (count > 2 ? atol(arguments[2]) : 1);
    pthread_t other;
    pthread_create(&other, NULL, compute, NULL);
    compute(NULL);
    return pthread_join(other, NULL);
}
