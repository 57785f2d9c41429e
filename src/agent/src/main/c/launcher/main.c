/* `run` is the user's command; `hold` is how `forensics record` starts a program. */
#define _GNU_SOURCE
#include "launcher/launcher.h"
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

int become(char **command) {
    execvp(command[0], command);
    int problem = errno;
    fprintf(stderr, "forensics: cannot run %s: %s. Check the name, PATH and the file's permissions.\n", command[0],
            strerror(problem));
    return problem == ENOENT ? EXIT_NOT_FOUND : EXIT_NOT_EXECUTABLE;
}

static int is_listed(int descriptor, const char *list) {
    for (char *end; *list; list = end + (*end == ',')) {
        long listed = strtol(list, &end, 10);
        if (end == list || listed == descriptor) {
            return end != list;
        }
    }
    return 0;
}

/* The JVM's own descriptors must not reach the program; those that its caller passed in must. */
static void close_others(const char *kept) {
    unsigned first = 3;
    for (int descriptor = 3; descriptor < 1024; descriptor++) {
        if (is_listed(descriptor, kept)) {
            if (first < (unsigned)descriptor) {
                close_range(first, (unsigned)descriptor - 1, 0);
            }
            first = (unsigned)descriptor + 1;
        }
    }
    close_range(first, ~0U, 0);
}

/* hold SOCKET KEPT-DESCRIPTORS COMMAND...: reports whether dispatch works, and runs nothing without a go-ahead. */
static int hold(char **arguments) {
    int socket = atoi(arguments[0]);
    char message = prctl(PR_SET_SYSCALL_USER_DISPATCH, PR_SYS_DISPATCH_OFF, 0, 0, 0) == 0 ? 'y' : 'n';
    if (write(socket, &message, 1) != 1 || read(socket, &message, 1) != 1) {
        return EXIT_NOT_STARTED;
    }
    close_others(arguments[1]);
    return become(arguments + 2);
}

int main(int count, char **arguments) {
    if (count > 4 && strcmp(arguments[1], "hold") == 0) {
        return hold(arguments + 2);
    }
    int skipped = count > 1 && strcmp(arguments[1], "run") == 0 ? 2 : 1;
    return run_under_daemon(arguments + skipped);
}
