// Gives the recorder every reason to read or write a page against its protection.
#include "check.h"
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/epoll.h>
#include <sys/prctl.h>
#include <x86intrin.h>

static int finished[2];
static volatile bool has_run;

static void make_enough_calls_for_a_rewrite(void) {
    for (int i = 0; i < 300; i++) {
        CHECK(getppid() > 0);
    }
}

// The recorder puts its code back before it lets it go.
static void fork_child_that_leaves(void) {
    pid_t child = fork_child();
    if (child == 0) {
        struct sock_filter allow = BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW);
        CHECK(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){1, &allow}) == 0);
        make_enough_calls_for_a_rewrite();
        _exit(__rdtsc() == 0);
    }
    CHECK(reap(child) == 0);
}

static void *run_later(UNUSED void *unused) {
    sleep_ms(5);
    has_run = true;
    return NULL;
}

// A preemption inside a string instruction goes through the agent's own code.
static void copy_until_preempted(void) {
    static char from[MIB], to[MIB];
    pthread_t other = start_thread(run_later, NULL);
    while (!has_run) {
        void *source = from, *target = to;
        size_t count = sizeof from;
        __asm__ volatile("rep movsb" : "+S"(source), "+D"(target), "+c"(count)::"memory");
    }
    join_thread(other);
}

static void *work(UNUSED void *unused) {
    char *hidden = map_memory(3 * PAGE, MAP_PRIVATE, -1);
    fill_random(hidden, 3 * PAGE);
    CHECK(mprotect(hidden, 3 * PAGE, PROT_NONE) == 0);
    bool is_forced = pwrite(open("/proc/self/mem", O_WRONLY), "x", 1, (long)hidden) == 1;
    puts(is_forced ? "forced write done" : "forced write refused");
    show("time stamp", (long)__rdtsc());
    make_enough_calls_for_a_rewrite();
    sleep_ms(1500);
    CHECK(mprotect(hidden, 3 * PAGE, PROT_READ) == 0);
    show("hidden", digest(hidden, 3 * PAGE));
    copy_until_preempted();
    fork_child_that_leaves();
    send_byte(finished[1], 'f');
    return NULL;
}

// Any stop of the first thread, which is the one that gets traced, would end its wait with EINTR.
int main(void) {
    struct epoll_event event = {.events = EPOLLIN};
    int poller = epoll_create1(0);
    CHECK(pipe(finished) == 0 && epoll_ctl(poller, EPOLL_CTL_ADD, finished[0], &event) == 0);
    pthread_t worker = start_thread(work, NULL);
    CHECK(epoll_wait(poller, &event, 1, -1) == 1);
    join_thread(worker);
}
