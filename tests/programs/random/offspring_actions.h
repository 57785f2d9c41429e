// Actions that start threads and processes. The actor goes on beside each, and waits for it at the end of its plan.
#pragma once

#include "data_actions.h"

#include <spawn.h>

enum { MAX_OFFSPRING = 4 };

struct offspring {
    uint64_t seed;
    int levels;
    pthread_t thread;
    // 0 for a thread.
    pid_t process;
    // A process sends its digest through this pipe.
    int result[2];
};

static void *run_thread(void *argument) {
    struct offspring *self = argument;
    return (void *)act(self->seed, self->levels, false);
}

static void send_digest(int fd, uint64_t value) {
    CHECK(write(fd, &value, sizeof value) == sizeof value);
}

static void start_offspring(struct actor *actor, struct offspring *child) {
    *child = (struct offspring){.seed = next_random(actor), .levels = actor->levels - 1};

    enum { THREAD, FORK, FORK_AND_EXEC, SPAWN } kind = choose(actor, 2) ? THREAD : FORK + choose(actor, 3);

    if (kind == THREAD) {
        child->thread = start_thread(run_thread, child);
        return;
    }

    char plan[64];
    char *arguments[] = {"random_program", "--child", plan, NULL};
    CHECK(pipe(child->result) == 0);
    snprintf(plan, sizeof plan, "%lu %d %d", child->seed, child->levels, child->result[1]);
    if (kind == SPAWN) {
        CHECK(posix_spawn(&child->process, "/proc/self/exe", NULL, NULL, arguments, environ) == 0);
    } else if ((child->process = fork_child()) == 0) {
        if (kind == FORK_AND_EXEC) {
            CHECK(execv("/proc/self/exe", arguments) == 0);
        }
        // A thread that the child does not have may have held the lock.
        pthread_mutex_init(&lock, NULL);
        send_digest(child->result[1], act(child->seed, child->levels, false));
        _exit(0);
    }
    CHECK(close(child->result[1]) == 0);
}

// SIGURG is ignored by default, so it is safe while a child is between exec and installing its handlers.
static void signal_offspring(struct offspring *child) {
    if (child->process) {
        CHECK(kill(child->process, SIGURG) == 0);
    } else {
        int error = pthread_kill(child->thread, SIGURG);
        CHECK(error == 0 || error == ESRCH);
    }
}

static uint64_t finish_offspring(struct offspring *child) {
    if (!child->process) {
        return (uint64_t)join_thread(child->thread);
    }
    uint64_t value;
    CHECK(reap(child->process) == 0);
    CHECK(read(child->result[0], &value, sizeof value) == sizeof value && close(child->result[0]) == 0);
    return value;
}
