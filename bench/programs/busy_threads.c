// Two threads that compute without making calls.
#include <pthread.h>

static void *compute(void *unused) {
    unsigned long state = 1;
    for (long step = 0; step < 700000000; step++) {
        state = state * 6364136223846793005UL + 1;
        __asm__ volatile("" : "+r"(state));
    }
    return unused;
}

int main(void) {
    pthread_t other;
    pthread_create(&other, NULL, compute, NULL);
    compute(NULL);
    return pthread_join(other, NULL);
}
