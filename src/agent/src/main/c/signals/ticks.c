/* Each thread's timer on its own CPU time, by which it is preempted (see resume/preempt.c). */
#include "signals/signals.h"
#include <linux/time.h>

/* The kernel looks at CPU timers once per scheduler tick, so the real period is 1 to 10 ms. */
#define TICK_NS MILLISECOND_NS

void start_ticks(struct thread *thread) {
    const struct __kernel_itimerspec period = {{0, TICK_NS}, {0, TICK_NS}};
    struct sigevent event = {.sigev_signo = TICK_SIGNAL, .sigev_notify = SIGEV_THREAD_ID};
    event.sigev_value.sival_ptr = (void *)AGENT_SIGNAL_VALUE;
    event.sigev_notify_thread_id = (int)thread->tid;
    thread->timer = -1;
    if (kernel(timer_create, CLOCK_THREAD_CPUTIME_ID, &event, &thread->timer) == 0) {
        kernel(timer_settime, thread->timer, 0, &period, 0);
    }
}

bool is_tick(const siginfo_t *info) {
    return info->si_signo == TICK_SIGNAL && info->si_code == SI_TIMER && (u64)info->si_ptr == AGENT_SIGNAL_VALUE;
}
