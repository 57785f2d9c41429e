// Forks while another thread starts threads and changes a signal's action. Each child can start threads of its own, and
// its signal does what sigaction says.
#include "check.h"

enum { THREADS = 40, CHILDREN = 12 };

static pthread_barrier_t all_started;
static volatile bool is_handled;

HANDLER(note) {
    is_handled = true;
}

static void *wait_for_others(void *barrier) {
    if (barrier) {
        pthread_barrier_wait(barrier);
    }
    return NULL;
}

static void *start_threads(UNUSED void *unused) {
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++) {
        threads[i] = start_thread(wait_for_others, &all_started);
        for (int change = 0; change < 10; change++) {
            handle(SIGUSR1, note, 0);
            signal(SIGUSR1, SIG_IGN);
        }
    }
    wait_for_others(&all_started);
    for (int i = 0; i < THREADS; i++) {
        join_thread(threads[i]);
    }
    return NULL;
}

static void check_inheritance(void) {
    struct sigaction action;
    CHECK(sigaction(SIGUSR1, NULL, &action) == 0);
    raise(SIGUSR1);
    CHECK(is_handled == (action.sa_handler != SIG_IGN));
    CHECK(pthread_barrier_init(&all_started, NULL, THREADS + 3) == 0);
    for (int i = 0; i < THREADS + 2; i++) {
        start_thread(wait_for_others, &all_started);
    }
    _exit(0);
}

int main(void) {
    pid_t children[CHILDREN];
    signal(SIGUSR1, SIG_IGN);
    CHECK(pthread_barrier_init(&all_started, NULL, THREADS + 1) == 0);
    midpoint();
    pthread_t starter = start_thread(start_threads, NULL);
    for (int i = 0; i < CHILDREN; i++) {
        if ((children[i] = fork_child()) == 0) {
            check_inheritance();
        }
    }
    for (int i = 0; i < CHILDREN; i++) {
        CHECK(reap(children[i]) == 0);
    }
    join_thread(starter);
}
