// Load for the demo server: a few busy clients, joined after some seconds by one that stalls in the middle of a
// request.
//
// Usage: load PORT. It exits 0 once the server has gone away, and 1 if the server is unreachable, wrong or survives.
#define _GNU_SOURCE
#include <arpa/inet.h>
#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

enum {
    BUSY_CLIENTS = 4,
    BUSY_TTL_MS = 60000,
    THINK_TIME_US = 2000,
    SLOW_CLIENT_DELAY_S = 4,
    SLOW_TTL_MS = 300,
    STALL_S = 1,
    MAX_STALLS = 20,
};

struct client {
    int socket;
    FILE *input;
    unsigned session;
    char reply[320];
};

static struct sockaddr_in server;
static atomic_long replies;

// Only the first thread to get here reports.
static _Noreturn void finish(int status, const char *reason) {
    static pthread_mutex_t finishing = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&finishing);
    dprintf(status == 0 ? STDOUT_FILENO : STDERR_FILENO, "load: %s after %ld requests\n", reason,
            atomic_load(&replies));
    _exit(status);
}

static const char *await_reply(struct client *client) {
    if (!fgets(client->reply, sizeof client->reply, client->input)) {
        finish(0, "the server went away");
    }
    replies++;
    client->reply[strcspn(client->reply, "\n")] = '\0';
    return client->reply;
}

static void log_in(struct client *client, unsigned ttl_ms) {
    dprintf(client->socket, "LOGIN %u\n", ttl_ms);
    if (sscanf(await_reply(client), "OK %u", &client->session) != 1) {
        finish(1, "the server refused a login");
    }
}

static struct client connect_client(void) {
    struct client client = {.socket = socket(AF_INET, SOCK_STREAM, 0)};
    if (connect(client.socket, &server, sizeof server) != 0 || !(client.input = fdopen(client.socket, "r"))) {
        fprintf(stderr, "load: cannot connect to port %d: %s\n", ntohs(server.sin_port), strerror(errno));
        _exit(1);
    }
    return client;
}

static void *run_busy_client(void *unused) {
    struct client client = connect_client();
    log_in(&client, BUSY_TTL_MS);
    for (unsigned items = 1;; items++) {
        char value[64];
        int length = snprintf(value, sizeof value, "cart=%u", items);
        dprintf(client.socket, "PUT %u %d\n%s", client.session, length, value);
        await_reply(&client);
        dprintf(client.socket, "GET %u\n", client.session);
        const char *reply = await_reply(&client);
        if (strncmp(reply, "OK ", 3) != 0 || strcmp(reply + 3, value) != 0) {
            finish(1, "the server returned a wrong value");
        }
        usleep(THINK_TIME_US);
    }
    return unused;
}

// Sends a request's header, and its body only after the session has had time to expire.
static void stall_once(struct client *client) {
    const char value[] = "cart=sent-from-a-tunnel";
    log_in(client, SLOW_TTL_MS);
    dprintf(client->socket, "PUT %u %zu\n", client->session, strlen(value));
    sleep(STALL_S);
    dprintf(client->socket, "%s", value);
    await_reply(client);
}

int main(int argc, char **argv) {
    char *end = "";
    long port = argc == 2 ? strtol(argv[1], &end, 10) : 0;
    if (*end || port <= 0 || port > UINT16_MAX) {
        fputs("usage: load PORT\n", stderr);
        return 2;
    }
    server =
        (struct sockaddr_in){.sin_family = AF_INET, .sin_port = htons(port), .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    signal(SIGPIPE, SIG_IGN);
    struct client slow = connect_client();
    for (int i = 0; i < BUSY_CLIENTS; i++) {
        pthread_t thread;
        if (pthread_create(&thread, NULL, run_busy_client, NULL) != 0) {
            finish(1, "cannot start a thread");
        }
    }
    sleep(SLOW_CLIENT_DELAY_S);
    for (int i = 0; i < MAX_STALLS; i++) {
        stall_once(&slow);
    }
    finish(1, "the server is still running");
}
