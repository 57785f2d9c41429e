/* `run` is the user's command, and `unit` systemd's. By `front` and `hold`, `record` starts itself and a program. */
#define _GNU_SOURCE
#include "launcher/launcher.h"
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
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

/* try NUMBER ARGUMENT...: makes one call, to see what the inherited seccomp filters do. Exits with its errno. */
static int try_call(char **arguments) {
    long values[7] = {-1, -1, -1, -1, -1, -1, -1};
    for (int i = 0; i < 7 && arguments[i]; i++) {
        values[i] = strtol(arguments[i], NULL, 10);
    }
    /* Being killed is an answer, and worth no core dump.  */
    const struct rlimit no_core = {0, 0};
    setrlimit(RLIMIT_CORE, &no_core);
    if (values[0] != SYS_prctl) {
        prctl(PR_SET_DUMPABLE, 0, 0, 0, 0);
    }
    _exit(syscall(values[0], values[1], values[2], values[3], values[4], values[5], values[6]) == -1 ? errno : 0);
}

int main(int count, char **arguments) {
    if (count > 2 && strcmp(arguments[1], "try") == 0) {
        return try_call(arguments + 2);
    }
    if (count > 4 && strcmp(arguments[1], "hold") == 0) {
        return hold(arguments + 2);
    }
    if (count > 4 && strcmp(arguments[1], "front") == 0) {
        return stand_in_front(arguments + 2);
    }
    if (count > 1 && strcmp(arguments[1], "unit") == 0) {
        return start_unit(arguments + 2);
    }
    int skipped = count > 1 && strcmp(arguments[1], "run") == 0 ? 2 : 1;
    return run_under_daemon(arguments + skipped);
}
