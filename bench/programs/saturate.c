// saturate PORT SECONDS http PATH | memcached: each of 50 connections sends its next request when it has its answer.
// memcached gets nine GETs to one SET of 100 bytes. Unlike the usual clients, this one can run for a part of a second.
#include "load.h"

#include <sys/epoll.h>

enum { CONNECTIONS = 50, KEYS = 50000, VALUE_BYTES = 100, PATIENCE_MS = 60000 };

static struct exchange exchanges[CONNECTIONS];
static int sockets[CONNECTIONS];
static const char *http_path;

static void ask(int slot) {
    char request[256];
    if (http_path) {
        format_http_request(request, sizeof request, http_path);
    } else if (random() % 10) {
        sprintf(request, "get key-%ld\r\n", random() % KEYS);
    } else {
        sprintf(request, "set key-%ld 0 0 %d\r\n%0*ld\r\n", random() % KEYS, VALUE_BYTES, VALUE_BYTES, random());
    }
    exchanges[slot].began_ms = now_ms();
    exchanges[slot].received = 0;
    send_text(sockets[slot], request);
}

static int has_answer(int slot) {
    struct exchange *exchange = &exchanges[slot];
    receive_more(sockets[slot], exchange);
    if (http_path) {
        return is_whole_http_reply(exchange);
    }
    require(!strstr(exchange->reply, "ERROR"), "understand the reply");
    return strstr(exchange->reply, "END\r\n") || strstr(exchange->reply, "STORED\r\n");
}

int main(int count, char **arguments) {
    require((count == 5 && strcmp(arguments[3], "http") == 0) || (count == 4 && strcmp(arguments[3], "memcached") == 0),
            "use these arguments");
    http_path = arguments[4];
    srandom(getpid());
    int poller = epoll_create1(0);
    // One at a time, so that a server with a short backlog drops none.
    for (int slot = 0; slot < CONNECTIONS; slot++) {
        sockets[slot] = connect_to(atoi(arguments[1]));
        epoll_ctl(poller, EPOLL_CTL_ADD, sockets[slot], &(struct epoll_event){EPOLLIN, {.u32 = slot}});
        for (ask(slot); !has_answer(slot);) {
        }
    }
    double *latencies = room_for_latencies(), start_ms = now_ms(), end_ms = start_ms + atof(arguments[2]) * 1e3;
    long answered = 0;
    for (int slot = 0; slot < CONNECTIONS; slot++) {
        ask(slot);
    }
    for (int waiting = CONNECTIONS; waiting > 0;) {
        struct epoll_event events[CONNECTIONS];
        int ready = epoll_wait(poller, events, CONNECTIONS, PATIENCE_MS);
        require(ready > 0, "wait any longer");
        for (int i = 0; i < ready; i++) {
            int slot = events[i].data.u32;
            if (has_answer(slot)) {
                double now = now_ms();
                latencies[answered++] = now - exchanges[slot].began_ms;
                now < end_ms &&answered + CONNECTIONS < MOST_LATENCIES ? ask(slot) : (void)waiting--;
            }
        }
    }
    print_result(answered, now_ms() - start_ms, latencies, answered);
}
