// Actions with signals and timers. Any call of any actor may be interrupted by them.
#pragma once

#include "actor.h"

#include <setjmp.h>

#define WAKE_SIGNAL (SIGRTMIN + 1)

static __thread volatile uint64_t signal_digest;
static __thread volatile long steps_taken;
static __thread sigjmp_buf after_fault;
static __thread volatile bool expects_fault;
static _Atomic int ticks_left;

HANDLER(note_signal) {
    int saved_errno = errno;
    signal_digest = signal_digest * 31 + number + steps_taken + SAVED_REGISTER(REG_RIP);
    // The timer stops itself, so that it cannot starve a slow run.
    if (number == SIGALRM && --ticks_left <= 0) {
        alarm_every_ms(0);
    }
    if (number == SIGUSR2) {
        raise(SIGUSR1);
    }
    if (number == WAKE_SIGNAL) {
        *(volatile bool *)info->si_value.sival_ptr = true;
    }
    errno = saved_errno;
}

HANDLER(leave_fault) {
    if (expects_fault) {
        siglongjmp(after_fault, 1);
    }
    signal(number, SIG_DFL);
}

static void install_handlers(struct actor *actor) {
    const int numbers[] = {SIGUSR1, SIGUSR2, SIGALRM, SIGURG, SIGCHLD, SIGRTMIN, WAKE_SIGNAL};
    for (size_t i = 0; i < sizeof numbers / sizeof *numbers; i++) {
        int restart = choose(actor, 2) ? SA_RESTART : 0;
        handle(numbers[i], note_signal, restart | (choose(actor, 2) ? SA_ONSTACK : 0));
    }
    handle(SIGSEGV, leave_fault, 0);
}

static void signal_thread(struct actor *actor) {
    CHECK(raise(choose(actor, 2) ? SIGUSR1 : SIGUSR2) == 0);
}

static void signal_process(struct actor *actor) {
    CHECK(kill(getpid(), choose(actor, 2) ? SIGUSR1 : SIGURG) == 0);
}

static void queue_signals(struct actor *actor) {
    mask_signal(SIG_BLOCK, SIGRTMIN);
    for (int left = choose(actor, 4); left >= 0; left--) {
        CHECK(sigqueue(getpid(), SIGRTMIN, (union sigval){.sival_int = left}) == 0);
    }
    mask_signal(SIG_UNBLOCK, SIGRTMIN);
}

static void change_mask(struct actor *actor) {
    int number = choose(actor, 2) ? SIGUSR1 : SIGALRM;
    mask_signal(choose(actor, 3) ? SIG_UNBLOCK : SIG_BLOCK, number);
    sigset_t pending;
    CHECK(sigpending(&pending) == 0);
    observe(actor, sigismember(&pending, number));
}

static void start_ticks(struct actor *actor) {
    ticks_left = 1 + choose(actor, 4);
    alarm_every_ms(1 + choose(actor, 3));
}

static void spin_until_timer(struct actor *actor) {
    volatile bool woken = false;
    struct sigevent event = {
        .sigev_notify = SIGEV_THREAD_ID, .sigev_signo = WAKE_SIGNAL, .sigev_value.sival_ptr = (void *)&woken};
    event._sigev_un._tid = gettid();
    timer_t timer;
    CHECK(timer_create(CLOCK_MONOTONIC, &event, &timer) == 0);
    CHECK(timer_settime(timer, 0, &(struct itimerspec){.it_value.tv_nsec = 1000 + choose(actor, 500000)}, NULL) == 0);
    long spins = 0;
    while (!woken) {
        spins++;
    }
    observe(actor, spins);
    CHECK(timer_delete(timer) == 0);
}

static void fault(struct actor *actor) {
    CHECK(mprotect(actor->memory, PAGE, PROT_READ) == 0);
    if (sigsetjmp(after_fault, 1) == 0) {
        expects_fault = true;
        *(volatile char *)actor->memory = 1;
        CHECK(!"the write faults");
    }
    expects_fault = false;
    CHECK(mprotect(actor->memory, PAGE, PROT_READ | PROT_WRITE) == 0);
}
