/*
 * A container's first process. It crashes at SIGUSR1, aborts at SIGHUP and exits at SIGTERM. With "workers" it has
 * three children, and with a number it crashes by itself after that many milliseconds.
 */
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static volatile sig_atomic_t caught;
static int *volatile missing;

static void note(int signal) {
    caught = signal;
}

__attribute__((noinline)) static void take_order(void) {
    *missing = 1;
}

int main(int argc, char **argv) {
    signal(SIGUSR1, note);
    signal(SIGTERM, note);
    signal(SIGHUP, note);
    if (argc > 1 && strcmp(argv[1], "workers") == 0) {
        for (int i = 0; i < 3 && fork() > 0; i++) {
        }
    } else if (argc > 1) {
        poll(NULL, 0, atoi(argv[1]));
        take_order();
    }
    while (!caught) {
        poll(NULL, 0, 1000);
    }
    if (caught == SIGUSR1) {
        take_order();
    } else if (caught == SIGHUP) {
        abort();
    }
    return 0;
}
