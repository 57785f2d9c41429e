// steady_calls PORT THREADS RATE: threads that together make RATE calls a second, until the process is ended. Each
// writes messages of 100 bytes, a third of them random, to a pipe of its own and reads them back. It listens once it is
// running.
#include "load.h"

#include <pthread.h>

enum { MESSAGE_BYTES = 100, MESSAGES_IN_A_BURST = 50 };

static double burst_interval_ms;

static void *make_calls(void *seed) {
    int ends[2];
    require(pipe(ends) == 0, "make a pipe");
    unsigned short state[3] = {(unsigned long)seed, 1, 2};
    char message[MESSAGE_BYTES + 1];
    for (double due_ms = now_ms();; due_ms += burst_interval_ms) {
        struct timespec left = time_until(due_ms);
        nanosleep(&left, NULL);
        for (int i = 0; i < MESSAGES_IN_A_BURST; i++) {
            snprintf(message, sizeof message, "GET /orders/%08lx%08lx?session=%08lx%08lx HTTP/1.1%-38s", nrand48(state),
                     nrand48(state), nrand48(state), nrand48(state), "\r\nHost: shop.example\r\n\r\n");
            require(write(ends[1], message, MESSAGE_BYTES) == MESSAGE_BYTES, "write");
            require(read(ends[0], message, MESSAGE_BYTES) == MESSAGE_BYTES, "read");
        }
    }
    return NULL;
}

int main(int count, char **arguments) {
    require(count == 4 && atoi(arguments[2]) > 0 && atof(arguments[3]) > 0, "use these arguments");
    long threads = atoi(arguments[2]);
    burst_interval_ms = 1e3 * threads * (2 * MESSAGES_IN_A_BURST + 1) / atof(arguments[3]);
    for (long i = 0; i < threads; i++) {
        pthread_t thread;
        require(pthread_create(&thread, NULL, make_calls, (void *)i) == 0, "start a thread");
    }
    struct sockaddr_in address = loopback(atoi(arguments[1]));
    int listener = socket(AF_INET, SOCK_STREAM, 0);
    require(bind(listener, (struct sockaddr *)&address, sizeof address) == 0 && listen(listener, 8) == 0, "listen");
    pause();
}
