/*
 * Makes one system call and prints its result, then for each argument how far the kernel wrote into it.
 *
 * Usage: probe NUMBER ARGUMENT...
 * An argument is a number, "@" for a poisoned buffer, "=TEXT" for a string, or
 * the name of something to create: file, directory, terminal, socket, timer.
 */
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/timerfd.h>
#include <unistd.h>

enum { ARGUMENTS = 6, BUFFER_BYTES = 4096, POISON = 0xa5 };

static char buffers[ARGUMENTS][BUFFER_BYTES];
static char before[ARGUMENTS][BUFFER_BYTES];

static long parse(const char *text, char *buffer) {
    if (text[0] == '@') {
        memset(buffer, POISON, BUFFER_BYTES);
        return (long)buffer;
    }
    if (text[0] == '=') {
        return (long)(text + 1);
    }
    if (strcmp(text, "file") == 0) {
        return open("/proc/self/exe", O_RDONLY);
    }
    if (strcmp(text, "directory") == 0) {
        return open(".", O_RDONLY);
    }
    if (strcmp(text, "terminal") == 0) {
        return posix_openpt(O_RDWR | O_NOCTTY);
    }
    if (strcmp(text, "socket") == 0) {
        return socket(AF_INET, SOCK_DGRAM, 0);
    }
    if (strcmp(text, "timer") == 0) {
        return timerfd_create(CLOCK_MONOTONIC, 0);
    }
    return strtol(text, NULL, 0);
}

int main(int count, char **words) {
    long values[ARGUMENTS] = {0};
    for (int i = 0; i < ARGUMENTS && i + 2 < count; i++) {
        values[i] = parse(words[i + 2], buffers[i]);
    }
    memcpy(before, buffers, sizeof before);
    long result = syscall(atol(words[1]), values[0], values[1], values[2], values[3], values[4], values[5]);
    printf("%ld\n", result == -1 ? -errno : result);
    for (int i = 0; i < ARGUMENTS; i++) {
        int end = BUFFER_BYTES;
        while (end > 0 && buffers[i][end - 1] == before[i][end - 1]) {
            end--;
        }
        printf("%d\n", end);
    }
    return 0;
}
