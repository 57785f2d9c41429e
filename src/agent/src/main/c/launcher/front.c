/*
 * The process that the caller of `forensics record` knows. It stays in the caller's process group, to be stopped,
 * signalled and killed with the recorded command. The JVM is its child and leaves that group, so it lives to seal the
 * incident. If the JVM is killed instead, a second one seals what the first had on disk.
 */
#define _GNU_SOURCE
#include "launcher/launcher.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum { SIGNAL_EXIT_BASE = 128 };

static int fail(void) {
    fprintf(stderr, "forensics: cannot start the recorder: %s\n", strerror(errno));
    return EXIT_USAGE;
}

/* Job control acts on this process as on any other. An ignored signal, as under nohup, stays so. */
static sigset_t signals_to_take(void) {
    sigset_t taken;
    sigemptyset(&taken);
    for (int number = 1; number <= SIGRTMAX; number++) {
        struct sigaction action;
        if (number != SIGTSTP && number != SIGTTIN && number != SIGTTOU && number != SIGCONT &&
            sigaction(number, NULL, &action) == 0 && action.sa_handler != SIG_IGN) {
            sigaddset(&taken, number);
        }
    }
    sigaddset(&taken, SIGCHLD);
    return taken;
}

/* The JVM unblocks the few signals that it needs, and starts the command with none blocked. */
static pid_t start_jvm(char **command, sighandler_t on_child) {
    pid_t jvm = fork();
    if (jvm == 0) {
        sigset_t blocked;
        sigemptyset(&blocked);
        for (int number = 1; number <= SIGSYS; number++) {
            if (number != SIGCONT) {
                sigaddset(&blocked, number);
            }
        }
        sigprocmask(SIG_SETMASK, &blocked, NULL);
        signal(SIGCHLD, on_child);
        _exit(become(command));
    }
    return jvm;
}

/* Returns the JVM's wait status. As the first process of a container, this one also inherits every orphan. */
static int relay_until_end(pid_t jvm, const sigset_t *taken, int socket) {
    for (;;) {
        siginfo_t info;
        int number = sigwaitinfo(taken, &info), status;
        if (number == SIGCHLD) {
            for (pid_t ended; (ended = waitpid(-1, &status, WNOHANG)) > 0;) {
                if (ended == jvm) {
                    return status;
                }
            }
        } else if (number > 0) {
            const int message[] = {number, info.si_code, info.si_code > 0 ? 0 : info.si_pid};
            send(socket, message, sizeof message, MSG_DONTWAIT | MSG_NOSIGNAL);
        }
    }
}

/* front COUNT JVM-WORD... ARGUMENT...: the first COUNT words start the command line, and the rest are `record`'s. */
int stand_in_front(char **arguments) {
    char **command = arguments + 1, number[16];
    int sockets[2];
    sigset_t taken = signals_to_take();
    sighandler_t on_child = signal(SIGCHLD, SIG_DFL);
    sigprocmask(SIG_BLOCK, &taken, NULL);
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, sockets) != 0) {
        return fail();
    }
    int theirs = dup(sockets[1]);
    snprintf(number, sizeof number, "%d", theirs);
    setenv("FORENSICS_FRONT_FD", number, 1);
    pid_t jvm = theirs < 0 ? -1 : start_jvm(command, on_child);
    if (jvm < 0) {
        return fail();
    }
    int status = relay_until_end(jvm, &taken, sockets[0]);
    if (WIFEXITED(status)) {
        return WEXITSTATUS(status);
    }
    fprintf(stderr, "forensics: the recorder died of SIG%s; whatever still runs is no longer recorded\n",
            sigabbrev_np(WTERMSIG(status)) ?: "RT");
    char **rest = command + atoi(arguments[0]);
    rest[0] = "recover";
    rest[1] = NULL;
    if ((jvm = start_jvm(command, SIG_DFL)) > 0) {
        relay_until_end(jvm, &taken, sockets[0]);
    }
    return SIGNAL_EXIT_BASE + WTERMSIG(status);
}
