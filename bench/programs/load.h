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

enum { LONGEST_REPLY = 4096, MOST_LATENCIES = 100000000 };

// A request and what has come of its reply.
struct exchange {
    double began_ms;
    int received;
    char reply[LONGEST_REPLY + 1];
};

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

static inline void receive_more(int connection, struct exchange *exchange) {
    long got = read(connection, exchange->reply + exchange->received, LONGEST_REPLY - exchange->received);
    require(got > 0, "receive");
    exchange->reply[exchange->received += got] = 0;
}

static inline void format_http_request(char *request, size_t size, const char *path) {
    snprintf(request, size, "GET /%s HTTP/1.1\r\nHost: 127.0.0.1\r\n\r\n", path);
}

static inline int is_whole_http_reply(const struct exchange *exchange) {
    const char *head_end = strstr(exchange->reply, "\r\n\r\n");
    if (head_end == NULL) {
        return 0;
    }
    const char *length = strcasestr(exchange->reply, "\r\ncontent-length:");
    require(length != NULL && strncmp(exchange->reply, "HTTP/1.1 200", 12) == 0, "understand the reply");
    return exchange->reply + exchange->received >= head_end + 4 + atoi(strchr(length, ':') + 1);
}

// Only the part that is used becomes resident.
static inline double *room_for_latencies(void) {
    double *latencies = malloc(MOST_LATENCIES * sizeof *latencies);
    require(latencies != NULL, "get memory");
    return latencies;
}

static inline int ascending(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static inline void print_result(long requests, double elapsed_ms, double *latencies, long count) {
    qsort(latencies, count, sizeof *latencies, ascending);
    printf("requests: %ld rate: %.2f p99: %.4f\n", requests, requests * 1e3 / elapsed_ms, latencies[count * 99 / 100]);
}
