// fastcgi_load PORT SCRIPT CONNECTIONS SECONDS: requests with a connection each, as a web server makes them.
#include "load.h"

#include <poll.h>

enum { MOST_CONNECTIONS = 64 };
enum { BEGIN_REQUEST = 1, END_REQUEST = 3, PARAMS = 4, STDIN = 5, HEADER_SIZE = 8, END_SIZE = 16 };

static char request[512];
static int request_size;
static struct pollfd sockets[MOST_CONNECTIONS];
static struct exchange exchanges[MOST_CONNECTIONS];

static void add_record(int type, const char *content, int size) {
    memcpy(request + request_size, (char[HEADER_SIZE]){1, type, 0, 1, 0, size}, HEADER_SIZE);
    memcpy(request + request_size + HEADER_SIZE, content, size);
    request_size += HEADER_SIZE + size;
}

static int format_pair(char *to, const char *name, const char *value) {
    return sprintf(to, "%c%c%s%s", (int)strlen(name), (int)strlen(value), name, value);
}

static void prepare_request(const char *script) {
    char pairs[256];
    require(strlen(script) < 128, "name so long a script");
    int size = format_pair(pairs, "REQUEST_METHOD", "GET");
    size += format_pair(pairs + size, "SCRIPT_FILENAME", script);
    add_record(BEGIN_REQUEST, (char[8]){0, 1}, 8);
    add_record(PARAMS, pairs, size);
    add_record(PARAMS, "", 0);
    add_record(STDIN, "", 0);
}

static void ask(int slot, int port) {
    exchanges[slot].began_ms = now_ms();
    exchanges[slot].received = 0;
    sockets[slot] = (struct pollfd){connect_to(port), POLLIN, 0};
    require(write(sockets[slot].fd, request, request_size) == request_size, "send");
}

// True at the end of the reply. One without a status is a success.
static int receive(int slot) {
    struct exchange *exchange = &exchanges[slot];
    long got = read(sockets[slot].fd, exchange->reply + exchange->received, LONGEST_REPLY - exchange->received);
    require(got >= 0, "receive");
    exchange->received += got;
    require(got > 0 ||
                (exchange->received > END_SIZE && exchange->reply[exchange->received - END_SIZE + 1] == END_REQUEST &&
                 !memmem(exchange->reply, exchange->received, "Status:", 7)),
            "accept the reply");
    return got == 0;
}

int main(int count, char **arguments) {
    require(count == 5 && atoi(arguments[3]) > 0 && atoi(arguments[3]) <= MOST_CONNECTIONS, "use these arguments");
    int port = atoi(arguments[1]), connections = atoi(arguments[3]);
    prepare_request(arguments[2]);
    double *latencies = room_for_latencies(), start_ms = now_ms();
    double end_ms = start_ms + atof(arguments[4]) * 1e3;
    long answered = 0;
    for (int slot = 0; slot < connections; slot++) {
        ask(slot, port);
    }
    for (int open = connections; open > 0;) {
        require(poll(sockets, connections, 60000) > 0, "wait any longer");
        for (int slot = 0; slot < connections; slot++) {
            if (sockets[slot].revents != 0 && receive(slot)) {
                latencies[answered++] = now_ms() - exchanges[slot].began_ms;
                close(sockets[slot].fd);
                sockets[slot].fd = -1;
                if (now_ms() < end_ms && answered + connections < MOST_LATENCIES) {
                    ask(slot, port);
                } else {
                    open--;
                }
            }
        }
    }
    print_result(answered, now_ms() - start_ms, latencies, answered);
}
