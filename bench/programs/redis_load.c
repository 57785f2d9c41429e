// redis_load PORT set|get PIPELINE REQUESTS: the requests of redis-benchmark from 50 connections, which it serves in
// turn. That takes less time than the server needs, so one core of it saturates Redis, which redis-benchmark does not.
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum { CONNECTIONS = 50, LONGEST_PIPELINE = 64 };

static const char SET[] = "*3\r\n$3\r\nSET\r\n$16\r\nkey:__rand_int__\r\n$3\r\nxxx\r\n", SET_REPLY[] = "+OK\r\n";
static const char GET[] = "*2\r\n$3\r\nGET\r\n$16\r\nkey:__rand_int__\r\n", GET_REPLY[] = "$3\r\nxxx\r\n";

static void require(int condition, const char *what) {
    if (!condition) {
        fprintf(stderr, "redis_load: cannot %s\n", what);
        exit(1);
    }
}

static double now_ms(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1e3 + now.tv_nsec / 1e6;
}

static int connect_to(int port) {
    struct sockaddr_in address = {AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}, {0}};
    int connection = socket(AF_INET, SOCK_STREAM, 0);
    require(connect(connection, (struct sockaddr *)&address, sizeof address) == 0, "connect");
    setsockopt(connection, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    return connection;
}

static void send_text(int connection, const char *text) {
    require(write(connection, text, strlen(text)) == (long)strlen(text), "send");
}

// It spins, so that the server never pays for waking it.
static void expect(int connection, const char *text) {
    char reply[LONGEST_PIPELINE * sizeof GET_REPLY];
    long length = strlen(text);
    for (long done = 0, got; done<length; done += got> 0 ? got : 0) {
        got = recv(connection, reply + done, length - done, MSG_DONTWAIT);
        require(got != 0, "receive");
    }
    require(memcmp(reply, text, length) == 0, "understand the reply");
}

static int ascending(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

int main(int count, char **arguments) {
    require(count == 5 && atoi(arguments[3]) > 0 && atoi(arguments[3]) <= LONGEST_PIPELINE, "use these arguments");
    int is_set = strcmp(arguments[2], "set") == 0, pipeline = atoi(arguments[3]), connections[CONNECTIONS];
    long batches = atol(arguments[4]) / pipeline;
    static char requests[LONGEST_PIPELINE * sizeof SET], replies[LONGEST_PIPELINE * sizeof GET_REPLY];
    for (int i = 0; i < pipeline; i++) {
        strcat(requests, is_set ? SET : GET);
        strcat(replies, is_set ? SET_REPLY : GET_REPLY);
    }
    for (int i = 0; i < CONNECTIONS; i++) {
        send_text(connections[i] = connect_to(atoi(arguments[1])), SET);
        expect(connections[i], SET_REPLY);
    }
    double *latencies = malloc(batches * sizeof *latencies), start = now_ms();
    for (long sent = 0; sent < batches + CONNECTIONS; sent++) {
        if (sent >= CONNECTIONS) {
            expect(connections[sent % CONNECTIONS], replies);
            latencies[sent - CONNECTIONS] += now_ms();
        }
        if (sent < batches) {
            latencies[sent] = -now_ms();
            send_text(connections[sent % CONNECTIONS], requests);
        }
    }
    double seconds = (now_ms() - start) / 1e3;
    qsort(latencies, batches, sizeof *latencies, ascending);
    printf("rate: %.0f p99: %.4f\n", batches * pipeline / seconds, latencies[batches * 99 / 100]);
}
