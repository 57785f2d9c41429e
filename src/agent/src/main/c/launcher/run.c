/* `forensics run`: asks the daemon to record this process, and becomes the command whatever the answer. */
#define _GNU_SOURCE
#include "launcher/launcher.h"
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

enum { DAEMON_TIMEOUT_SECONDS = 5 };

static const char usage[] = "Usage: forensics run --service NAME [--socket PATH] -- CMD...\n"
                            "Becomes CMD, under the same pid, recorded by the daemon from its first instruction.\n"
                            "With no daemon, it warns and runs CMD unrecorded.\n";

static const char *default_socket(void) {
    static char path[sizeof(struct sockaddr_un)];
    const char *chosen = getenv("FORENSICS_SOCKET"), *runtime = getenv("XDG_RUNTIME_DIR");
    if (chosen && *chosen) {
        return chosen;
    }
    if (runtime && *runtime) {
        snprintf(path, sizeof path, "%s/forensics/control.sock", runtime);
    } else {
        snprintf(path, sizeof path, "/tmp/forensics-%u/control.sock", (unsigned)geteuid());
    }
    /* A service's user has no daemon of its own, and is recorded by the system's. */
    return geteuid() != 0 && access(path, F_OK) == 0 ? path : SYSTEM_SOCKET;
}

static int connect_to(const char *path) {
    const struct timeval timeout = {.tv_sec = DAEMON_TIMEOUT_SECONDS};
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    if (strlen(path) >= sizeof address.sun_path) {
        errno = ENAMETOOLONG;
        return -1;
    }
    strcpy(address.sun_path, path);
    int connection = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    setsockopt(connection, SOL_SOCKET, SO_RCVTIMEO, &timeout, sizeof timeout);
    setsockopt(connection, SOL_SOCKET, SO_SNDTIMEO, &timeout, sizeof timeout);
    return connect(connection, (struct sockaddr *)&address, sizeof address) == 0 ? connection : -1;
}

const char *request_recording(const char *socket_path, const char *service, const char *query) {
    int connection = connect_to(socket_path);
    if (connection < 0) {
        return strerror(errno);
    }
    static char text[1024];
    struct ucred daemon;
    socklen_t size = sizeof daemon;
    /* Under Yama, a daemon without privileges needs an invitation. */
    if (getsockopt(connection, SOL_SOCKET, SO_PEERCRED, &daemon, &size) == 0 && daemon.pid > 0) {
        prctl(PR_SET_PTRACER, daemon.pid, 0, 0, 0);
    }
    int length = snprintf(text, sizeof text,
                          "POST /services/%s/launch%s HTTP/1.1\r\nHost: localhost\r\nAccept: text/plain\r\n"
                          "Content-Length: 0\r\nConnection: close\r\n\r\n",
                          service, query);
    if (send(connection, text, (size_t)length, MSG_NOSIGNAL) != length) {
        return strerror(errno);
    }
    ssize_t received = recv(connection, text, sizeof text - 1, MSG_WAITALL);
    text[received > 0 ? received : 0] = '\0';
    char *body = strstr(text, "\r\n\r\n");
    if (!body) {
        return "no answer";
    }
    body[4 + strcspn(body + 4, "\r\n\033")] = '\0';
    return strncmp(text, "HTTP/1.1 2", 10) == 0 ? NULL : body + 4;
}

static int is_valid_name(const char *name) {
    size_t length = strspn(name, NAME_LETTERS);
    return length > 0 && length <= LONGEST_NAME && !name[length] && name[0] != '.' && name[0] != '-';
}

/* Accepts both `--option VALUE` and `--option=VALUE`. */
int take_option(char ***arguments, const char *option, const char **value) {
    char **next = *arguments;
    size_t length = strlen(option);
    if (strncmp(*next, option, length) != 0 || ((*next)[length] != '=' && ((*next)[length] || !next[1]))) {
        return 0;
    }
    *value = (*next)[length] ? *next + length + 1 : *++next;
    *arguments = next + 1;
    return 1;
}

static int refuse(const char *problem) {
    fprintf(stderr, "forensics: %s. Use: forensics run --service NAME -- CMD...\n", problem);
    return EXIT_USAGE;
}

int run_under_daemon(char **arguments) {
    const char *service = NULL, *path = default_socket();
    while (*arguments && **arguments == '-' && strcmp(*arguments, "--") != 0) {
        if (strcmp(*arguments, "--help") == 0 || strcmp(*arguments, "-h") == 0) {
            fputs(usage, stdout);
            return 0;
        }
        if (!take_option(&arguments, "--service", &service) && !take_option(&arguments, "--socket", &path)) {
            return refuse("run got an unknown option, or one without its value");
        }
    }
    arguments += *arguments && strcmp(*arguments, "--") == 0;
    if (!service || !*arguments) {
        return refuse(service ? "run needs a command" : "run needs a service name");
    }
    if (!is_valid_name(service)) {
        return refuse("a service name has up to 64 letters, digits, dots, dashes and underscores");
    }
    const char *problem = request_recording(path, service, "");
    if (problem) {
        fprintf(stderr, "forensics: running %s unrecorded (daemon at %s: %s)\n", service, path, problem);
    }
    return become(arguments);
}
