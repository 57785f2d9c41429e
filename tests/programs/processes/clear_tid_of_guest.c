// A child that shares the memory has its id word cleared when it exits, crashes or execs, and so has a crashing thread.
#include "check.h"
#include <linux/futex.h>
#include <sched.h>
#include <sys/resource.h>
#include <sys/syscall.h>

enum { STACK_BYTES = 65536, THREAD = CLONE_THREAD | CLONE_SIGHAND };
static char stack[STACK_BYTES] __attribute__((aligned(16)));

static int leave(void *unused) {
    return unused != NULL;
}

static int crash(void *null) {
    return *(volatile int *)null;
}

static int become_self(void *unused) {
    execl("/proc/self/exe", "again", "child", unused, NULL);
    return 1;
}

static void await_zero(volatile int *word) {
    for (int seen; (seen = *word) != 0;) {
        syscall(SYS_futex, word, FUTEX_WAIT, seen, NULL);
    }
}

static int status_after(int (*body)(void *), int flags, int *word) {
    int status;
    *word = 1;
    pid_t child = clone(body, stack + STACK_BYTES, CLONE_VM | CLONE_CHILD_CLEARTID | flags, NULL, NULL, NULL, word);
    await_zero(word);
    CHECK(waitpid(child, &status, __WALL) == child);
    return status;
}

int main(int count, char **arguments) {
    if (count > 1) {
        return arguments[1][0] != 'c';
    }
    CHECK(setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0}) == 0);
    int *word = mmap(NULL, sizeof *word, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0), status;
    CHECK(status_after(leave, 0, word) == 0);
    CHECK(WTERMSIG(status_after(crash, 0, word)) == SIGSEGV);
    midpoint();
    CHECK(status_after(become_self, CLONE_VFORK, word) == 0);

    *word = 1;
    pid_t child = fork();
    if (child == 0) {
        // The kernel clears no word for the last thread to go, so two name this one.
        syscall(SYS_set_tid_address, word);
        clone(crash, stack + STACK_BYTES, CLONE_VM | CLONE_CHILD_CLEARTID | THREAD, NULL, NULL, NULL, word);
        pause();
    }
    await_zero(word);
    CHECK(waitpid(child, &status, 0) == child);
    show("signal", WTERMSIG(status));
}
