// grow PORT MIB THREADS CONNECTIONS: holds that much random memory, and passes 100 random bytes over each connection a
// hundred times a second. The threads share the connections. It listens on PORT once it is set up.
#include <netinet/in.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

static long connections_per_thread;

static unsigned long next_random(unsigned long *state) {
    *state = *state * 6364136223846793005UL + 1442695040888963407UL;
    return *state ^ *state >> 32;
}

static void *talk(void *seed) {
    unsigned long state = (unsigned long)seed, message[13];
    int pairs[connections_per_thread][2];
    for (long i = 0; i < connections_per_thread; i++) {
        if (socketpair(AF_UNIX, SOCK_STREAM, 0, pairs[i]) != 0) {
            abort();
        }
    }
    for (;; usleep(10000)) {
        for (long i = 0; i < connections_per_thread; i++) {
            for (int word = 0; word < 13; word++) {
                message[word] = next_random(&state);
            }
            if (write(pairs[i][0], message, 100) != 100 || read(pairs[i][1], message, 100) != 100) {
                abort();
            }
        }
    }
}

int main(int count, char **arguments) {
    if (count != 5) {
        return 2;
    }
    long words = (atol(arguments[2]) << 20) / 8, threads = atol(arguments[3]);
    volatile unsigned long *memory = malloc(words * 8);
    unsigned long state = 0;
    for (long i = 0; i < words; i++) {
        memory[i] = next_random(&state);
    }
    connections_per_thread = atol(arguments[4]) / threads;
    for (long i = 0; i < threads; i++) {
        pthread_create(&(pthread_t){0}, NULL, talk, (void *)next_random(&state));
    }
    struct sockaddr_in address = {AF_INET, htons(atoi(arguments[1])), {htonl(INADDR_LOOPBACK)}, {0}};
    int listener = socket(AF_INET, SOCK_STREAM, 0);
    return bind(listener, (struct sockaddr *)&address, sizeof address) || listen(listener, 1) || pause();
}
