// redis_load PORT set|get|echo PIPELINE SECONDS: the requests of redis-benchmark from 50 connections, which it serves
// in turn. That takes less time than the server needs, so one core of it saturates Redis, which redis-benchmark does
// not. With "echo", a SET must come back as it was sent.
#include "load.h"

enum { CONNECTIONS = 50, LONGEST_PIPELINE = 64 };

static const char SET[] = "*3\r\n$3\r\nSET\r\n$16\r\nkey:__rand_int__\r\n$3\r\nxxx\r\n", SET_REPLY[] = "+OK\r\n";
static const char GET[] = "*2\r\n$3\r\nGET\r\n$16\r\nkey:__rand_int__\r\n", GET_REPLY[] = "$3\r\nxxx\r\n";

// It spins, so that the server never pays for waking it.
static void expect(int connection, const char *text) {
    char reply[LONGEST_PIPELINE * sizeof SET];
    long length = strlen(text);
    for (long done = 0, got; done<length; done += got> 0 ? got : 0) {
        got = recv(connection, reply + done, length - done, MSG_DONTWAIT);
        require(got != 0, "receive");
    }
    require(memcmp(reply, text, length) == 0, "understand the reply");
}

int main(int count, char **arguments) {
    require(count == 5 && atoi(arguments[3]) > 0 && atoi(arguments[3]) <= LONGEST_PIPELINE, "use these arguments");
    int is_set = strcmp(arguments[2], "get") != 0, pipeline = atoi(arguments[3]), connections[CONNECTIONS];
    static char requests[LONGEST_PIPELINE * sizeof SET], replies[LONGEST_PIPELINE * sizeof SET];
    const char *set_reply = strcmp(arguments[2], "echo") == 0 ? SET : SET_REPLY;
    for (int i = 0; i < pipeline; i++) {
        strcat(requests, is_set ? SET : GET);
        strcat(replies, is_set ? set_reply : GET_REPLY);
    }
    for (int i = 0; i < CONNECTIONS; i++) {
        send_text(connections[i] = connect_to(atoi(arguments[1])), SET);
        expect(connections[i], set_reply);
    }
    double *latencies = room_for_latencies(), start = now_ms(), end = start + atof(arguments[4]) * 1e3;
    long batches = MOST_LATENCIES;
    for (long sent = 0; sent < batches + CONNECTIONS; sent++) {
        if (sent >= CONNECTIONS) {
            expect(connections[sent % CONNECTIONS], replies);
            latencies[sent - CONNECTIONS] += now_ms();
        }
        if (sent < batches) {
            latencies[sent] = -now_ms();
            send_text(connections[sent % CONNECTIONS], requests);
            batches = -latencies[sent] < end || sent < CONNECTIONS ? batches : sent + 1;
        }
    }
    print_result(batches * pipeline, now_ms() - start, latencies, batches);
}
