// A service that systemd starts through a socket, and that says when it is ready. It answers each connection with its
// pid. The request "c" crashes it, "e" makes it exit with 7, and "m" makes it take memory until it is killed.
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

enum { FIRST_PASSED_DESCRIPTOR = 3, MEBIBYTE = 1 << 20 };

static int notify(const char *message) {
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    const char *path = getenv("NOTIFY_SOCKET");
    snprintf(address.sun_path, sizeof address.sun_path, "%s", path ? path : "");
    return sendto(socket(AF_UNIX, SOCK_DGRAM, 0), message, strlen(message), 0, (struct sockaddr *)&address,
                  sizeof address) > 0;
}

static void take_all_memory(void) {
    for (;;) {
        char *volatile block = malloc(MEBIBYTE);
        memset(block, 1, MEBIBYTE);
        usleep(20000);
    }
}

int main(void) {
    const char *listener = getenv("LISTEN_PID");
    if (!listener || atoi(listener) != getpid() || !notify("READY=1")) {
        return 1;
    }
    for (;;) {
        int connection = accept(FIRST_PASSED_DESCRIPTOR, NULL, NULL);
        char request = 0;
        if (read(connection, &request, 1) != 1) {
            return 1;
        }
        dprintf(connection, "%d\n", getpid());
        close(connection);
        if (request == 'c') {
            *(volatile int *)NULL = 1;
        } else if (request == 'e') {
            return 7;
        } else if (request == 'm') {
            take_all_memory();
        }
    }
}
