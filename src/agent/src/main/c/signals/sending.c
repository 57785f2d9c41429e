/*
 * Sending a signal to a thread of this process. A filter cannot tell the process's own id from another's, so its prefix
 * never allows the usual call. The two other ways can reach no other process.
 */
#include "signals/signals.h"

#include "filters/filters.h"
#include <linux/time.h>

/* Since Linux 6.15. */
enum { OWN_THREAD_DESCRIPTOR = -10000 };

/* Deleting a timer may withdraw its signal, so it stays until the next of that number. */
static void replace_signal_timer(struct thread *target, int number, int timer) {
    int previous = __atomic_exchange_n(&target->signal_timers[number - 1], timer + 1, __ATOMIC_SEQ_CST) - 1;
    if (previous >= 0) {
        kernel(timer_delete, previous);
    }
}

void drop_signal_timer(struct thread *thread, int number) {
    replace_signal_timer(thread, number, -1);
}

/* Of the signal's details, only its value arrives. */
static void send_by_timer(struct thread *target, const siginfo_t *info) {
    const struct __kernel_itimerspec at_once = {{0, 0}, {0, 1}};
    struct sigevent event = {.sigev_signo = info->si_signo, .sigev_notify = SIGEV_THREAD_ID};
    event.sigev_value.sival_ptr = info->si_ptr;
    event.sigev_notify_thread_id = (int)target->tid;
    int timer;
    if (kernel(timer_create, CLOCK_MONOTONIC, &event, &timer) == 0) {
        kernel(timer_settime, timer, 0, &at_once, 0);
        replace_signal_timer(target, info->si_signo, timer);
    }
}

RARE void send_signal(struct thread *target, const siginfo_t *info) {
    const struct thread *sender = this_thread();
    if (agent_may(sender, rt_tgsigqueueinfo, own_pid(), target->tid, (u64)info->si_signo, (u64)info)) {
        kernel(rt_tgsigqueueinfo, own_pid(), target->tid, info->si_signo, info);
    } else if (target != sender) {
        send_by_timer(target, info);
    } else if (noted_call(NOT_OWN_CALL, __NR_pidfd_send_signal, (u64)OWN_THREAD_DESCRIPTOR, (u64)info->si_signo,
                          (u64)info, 0, 0, 0) != 0) {
        u32 never = 0;
        send_by_timer(target, info);
        sleep_on(&never, 0, MILLISECOND_NS);
    }
}
