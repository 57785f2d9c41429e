// paced_http PORT PATH RATE SECONDS: requests that arrive at random moments, RATE a second, over 50 connections.
// The schedule does not wait for answers, and latency counts from the moment when a request was due.
#include "load.h"

#include <math.h>
#include <poll.h>
#include <sys/prctl.h>

enum { CONNECTIONS = 50 };

static struct pollfd sockets[CONNECTIONS];
static struct exchange exchanges[CONNECTIONS];

static int receive(int connection) {
    receive_more(sockets[connection].fd, &exchanges[connection]);
    return is_whole_http_reply(&exchanges[connection]);
}

int main(int count, char **arguments) {
    require(count == 5 && atof(arguments[3]) * atof(arguments[4]) >= 1, "use these arguments");
    double rate = atof(arguments[3]);
    long requests = rate * atof(arguments[4]), sent = 0, answered = 0;
    char request[256];
    format_http_request(request, sizeof request, arguments[2]);
    int idle[CONNECTIONS], idle_count = 0;
    for (int i = 0; i < CONNECTIONS; i++) {
        sockets[i] = (struct pollfd){connect_to(atoi(arguments[1])), POLLIN, 0};
        idle[idle_count++] = i;
    }
    // The usual slack of 50 microseconds would send requests in bunches.
    prctl(PR_SET_TIMERSLACK, 1);
    double *latencies = malloc(requests * sizeof *latencies), start_ms = now_ms(), due_ms = start_ms;
    while (answered < requests) {
        for (; sent < requests && idle_count > 0 && due_ms <= now_ms(); sent++) {
            int connection = idle[--idle_count];
            exchanges[connection].began_ms = due_ms;
            exchanges[connection].received = 0;
            send_text(sockets[connection].fd, request);
            due_ms -= log(1 - drand48()) * 1e3 / rate;
        }
        struct timespec left = time_until(due_ms);
        require(ppoll(sockets, CONNECTIONS, sent < requests && idle_count > 0 ? &left : NULL, NULL) >= 0, "wait");
        for (int i = 0; i < CONNECTIONS; i++) {
            if (sockets[i].revents != 0 && receive(i)) {
                latencies[answered++] = now_ms() - exchanges[i].began_ms;
                idle[idle_count++] = i;
            }
        }
    }
    print_result(requests, now_ms() - start_ms, latencies, requests);
}
