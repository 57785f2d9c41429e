/*
 * A container's first process. It waits for SIGUSR1, and then does what its arguments say:
 *
 *     crash MIB   faults, with that much memory that does not compress
 *     peak MIB    takes that much memory, reads a lot in two threads, and exits
 *     leak        takes memory until it is killed
 *     wrap        leaves all that to a child, which leaks, and then exits with 0, as a shell's pipeline can
 */
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MIB = 1 << 20 };

static volatile sig_atomic_t caught;
static int *volatile missing;

static void note(int signal) {
    caught = signal;
}

__attribute__((noinline)) static void take_order(void) {
    *missing = 1;
}

static char *take(size_t mebibytes) {
    char *memory = mmap(NULL, mebibytes * MIB, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    return memset(memory, 1, mebibytes * MIB);
}

static void fill_with_noise(uint64_t *words, size_t count) {
    uint64_t state = 1;
    for (size_t i = 0; i < count; i++) {
        state = state * 6364136223846793005 + 1;
        words[i] = state ^ state >> 32;
    }
}

static void *read_much(void *buffer) {
    int zeros = open("/dev/zero", O_RDONLY);
    for (int i = 0; i < 1000; i++) {
        if (read(zeros, buffer, MIB / 16) < 0) {
            abort();
        }
    }
    return NULL;
}

int main(int argc, char **argv) {
    const char *task = argc > 1 ? argv[1] : "";
    size_t mebibytes = argc > 2 ? atoi(argv[2]) : 0;
    if (strcmp(task, "wrap") == 0 && fork() > 0) {
        return wait(NULL) < 0;
    }
    signal(SIGUSR1, note);
    signal(SIGTERM, note);
    while (!caught) {
        poll(NULL, 0, 1000);
    }
    if (caught == SIGTERM) {
        return 0;
    } else if (strcmp(task, "crash") == 0) {
        fill_with_noise((uint64_t *)take(mebibytes), mebibytes * MIB / sizeof(uint64_t));
        take_order();
    } else if (strcmp(task, "peak") == 0) {
        char *memory = take(mebibytes);
        pthread_t reader;
        pthread_create(&reader, NULL, read_much, memory + MIB / 2);
        read_much(memory);
        return pthread_join(reader, NULL);
    }
    while (true) {
        take(1);
        poll(NULL, 0, 20);
    }
}
