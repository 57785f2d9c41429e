// What the programs that make load have in common.
#pragma once
#define _GNU_SOURCE
#include <errno.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

static inline void require(int condition, const char *what) {
    if (!condition) {
        fprintf(stderr, "%s: cannot %s\n", program_invocation_short_name, what);
        exit(1);
    }
}

static inline double now_ms(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1e3 + now.tv_nsec / 1e6;
}

static inline struct timespec time_until(double then_ms) {
    long left_ns = (then_ms - now_ms()) * 1e6;
    return left_ns > 0 ? (struct timespec){left_ns / 1000000000, left_ns % 1000000000} : (struct timespec){0, 0};
}

static inline struct sockaddr_in loopback(int port) {
    return (struct sockaddr_in){AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}, {0}};
}

static inline int connect_to(int port) {
    struct sockaddr_in address = loopback(port);
    int connection = socket(AF_INET, SOCK_STREAM, 0);
    require(connect(connection, (struct sockaddr *)&address, sizeof address) == 0, "connect");
    setsockopt(connection, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    return connection;
}

static inline void send_text(int connection, const char *text) {
    require(write(connection, text, strlen(text)) == (long)strlen(text), "send");
}

static inline int ascending(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static inline void print_result(long requests, double elapsed_ms, double *latencies, long count) {
    qsort(latencies, count, sizeof *latencies, ascending);
    printf("requests: %ld rate: %.0f p99: %.4f\n", requests, requests * 1e3 / elapsed_ms, latencies[count * 99 / 100]);
}
