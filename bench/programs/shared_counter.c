// shared_counter SECONDS: two processes compute for about a millisecond, raise a shared counter, and start again.
#include "load.h"

#include <sys/mman.h>
#include <sys/wait.h>

enum { WORKERS = 2, STEPS_IN_A_JOB = 800000 };

struct shared {
    long jobs;
    int is_over;
};

static void work(volatile struct shared *shared) {
    unsigned long state = 1;
    while (!shared->is_over) {
        for (long step = 0; step < STEPS_IN_A_JOB; step++) {
            state = state * 6364136223846793005UL + 1;
            __asm__ volatile("" : "+r"(state));
        }
        __atomic_fetch_add(&shared->jobs, 1, __ATOMIC_RELAXED);
    }
}

int main(int count, char **arguments) {
    require(count == 2 && atoi(arguments[1]) > 0, "use these arguments");
    volatile struct shared *shared =
        mmap(NULL, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    require(shared != MAP_FAILED, "map memory");
    double start_ms = now_ms();
    for (int worker = 0; worker < WORKERS; worker++) {
        pid_t child = fork();
        require(child >= 0, "fork");
        if (child == 0) {
            work(shared);
            return 0;
        }
    }
    sleep(atoi(arguments[1]));
    shared->is_over = 1;
    while (wait(NULL) > 0) {
    }
    printf("requests: %ld rate: %.1f\n", shared->jobs, shared->jobs * 1e3 / (now_ms() - start_ms));
}
