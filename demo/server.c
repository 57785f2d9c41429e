// A small session store with one thread for each connection, and a deliberate race for `forensics demo` to catch.
//
// Usage: server [PORT]. It listens on loopback, and prints the port as its first line.
//
//   LOGIN TTL_MS\n        -> OK ID      opens a session that expires when idle for that long
//   PUT ID LENGTH\nBYTES  -> OK LENGTH  replaces the session's value
//   GET ID\n              -> OK VALUE
//
// The race: handle_put looks a session up, and then drops the lock while it reads the body. If the client is slow,
// expire_sessions frees the session's value meanwhile, and handle_put writes through a null pointer.
#define _GNU_SOURCE
#include <arpa/inet.h>
#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <time.h>
#include <unistd.h>

enum { MAX_SESSIONS = 1024, MAX_VALUE = 256, SWEEP_INTERVAL_US = 100000 };

struct value {
    size_t length;
    char bytes[MAX_VALUE];
};

struct session {
    unsigned id;
    unsigned ttl_ms;
    int64_t last_used_ms;
    // Null while the slot is free.
    struct value *value;
};

static pthread_mutex_t sessions_lock = PTHREAD_MUTEX_INITIALIZER;
static struct session sessions[MAX_SESSIONS];
static unsigned last_id;

static int64_t now_ms(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

// The caller holds the lock.
static struct session *touch_session(unsigned id) {
    struct session *session = &sessions[id % MAX_SESSIONS];
    if (session->id != id || !session->value) {
        return NULL;
    }
    session->last_used_ms = now_ms();
    return session;
}

static void expire_session(struct session *session) {
    printf("session %u expired\n", session->id);
    free(session->value);
    session->value = NULL;
}

static void *expire_sessions(void *unused) {
    for (;;) {
        usleep(SWEEP_INTERVAL_US);
        pthread_mutex_lock(&sessions_lock);
        int64_t now = now_ms();
        for (struct session *session = sessions; session < sessions + MAX_SESSIONS; session++) {
            if (session->value && now - session->last_used_ms > session->ttl_ms) {
                expire_session(session);
            }
        }
        pthread_mutex_unlock(&sessions_lock);
    }
    return unused;
}

static void handle_login(int client, unsigned ttl_ms) {
    struct value *value = calloc(1, sizeof *value);
    bool opened = false;
    unsigned id = 0;
    pthread_mutex_lock(&sessions_lock);
    for (int tries = 0; value && !opened && tries < MAX_SESSIONS; tries++) {
        id = ++last_id;
        struct session *session = &sessions[id % MAX_SESSIONS];
        if (!session->value) {
            *session = (struct session){.id = id, .ttl_ms = ttl_ms, .last_used_ms = now_ms(), .value = value};
            opened = true;
        }
    }
    pthread_mutex_unlock(&sessions_lock);
    if (!opened) {
        free(value);
        dprintf(client, "ERROR too many sessions\n");
        return;
    }
    printf("session %u opened\n", id);
    dprintf(client, "OK %u\n", id);
}

static void handle_put(int client, FILE *input, unsigned id, size_t length) {
    pthread_mutex_lock(&sessions_lock);
    struct session *session = touch_session(id);
    pthread_mutex_unlock(&sessions_lock);

    // A slow client must not hold up the others, so the body is read without the lock.
    char body[MAX_VALUE];
    if (fread(body, 1, length, input) != length) {
        return;
    }
    if (!session) {
        dprintf(client, "ERROR no such session\n");
        return;
    }

    pthread_mutex_lock(&sessions_lock);
    session->value->length = length;
    memcpy(session->value->bytes, body, length);
    pthread_mutex_unlock(&sessions_lock);
    dprintf(client, "OK %zu\n", length);
}

static void handle_get(int client, unsigned id) {
    struct value copy = {0};
    pthread_mutex_lock(&sessions_lock);
    struct session *session = touch_session(id);
    if (session) {
        copy = *session->value;
    }
    pthread_mutex_unlock(&sessions_lock);
    if (session) {
        dprintf(client, "OK %.*s\n", (int)copy.length, copy.bytes);
    } else {
        dprintf(client, "ERROR no such session\n");
    }
}

static void *serve_client(void *descriptor) {
    int client = (int)(intptr_t)descriptor;
    FILE *input = fdopen(client, "r");
    if (!input) {
        close(client);
        return NULL;
    }
    char line[128];
    while (fgets(line, sizeof line, input)) {
        unsigned id, ttl_ms;
        size_t length;
        if (sscanf(line, "LOGIN %u", &ttl_ms) == 1) {
            handle_login(client, ttl_ms);
        } else if (sscanf(line, "PUT %u %zu", &id, &length) == 2 && length <= MAX_VALUE) {
            handle_put(client, input, id, length);
        } else if (sscanf(line, "GET %u", &id) == 1) {
            handle_get(client, id);
        } else {
            dprintf(client, "ERROR bad request\n");
            break;
        }
    }
    fclose(input);
    return NULL;
}

static bool start_detached(void *(*body)(void *), void *argument) {
    pthread_t thread;
    return pthread_create(&thread, NULL, body, argument) == 0 && pthread_detach(thread) == 0;
}

int main(int argc, char **argv) {
    char *end = "";
    long port = argc > 1 ? strtol(argv[1], &end, 10) : 0;
    if (argc > 2 || *end || port < 0 || port > UINT16_MAX) {
        fputs("usage: server [PORT]\n", stderr);
        return 2;
    }
    struct sockaddr_in address = {
        .sin_family = AF_INET, .sin_port = htons(port), .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    socklen_t length = sizeof address;
    int listener = socket(AF_INET, SOCK_STREAM, 0);
    if (bind(listener, &address, length) != 0 || listen(listener, 64) != 0 ||
        getsockname(listener, &address, &length) != 0) {
        fprintf(stderr, "server: cannot listen on port %ld: %s\n", port, strerror(errno));
        return 1;
    }
    signal(SIGPIPE, SIG_IGN);
    setvbuf(stdout, NULL, _IOLBF, 0);
    if (!start_detached(expire_sessions, NULL)) {
        fputs("server: cannot start a thread\n", stderr);
        return 1;
    }
    printf("%d\n", ntohs(address.sin_port));

    for (;;) {
        int client = accept(listener, NULL, NULL);
        if (client >= 0 && !start_detached(serve_client, (void *)(intptr_t)client)) {
            close(client);
        }
    }
}
