/*
 * The last resort of a leaving agent. The recorder wakes sleeping threads with ptrace. If it cannot, or has died, the
 * others would wait at the door for ever, so they send a signal, which the program's call must then not report.
 */
#include "signals/signals.h"
#include <linux/signalfd.h>

static u32 has_kicked;

void kick_thread(struct thread *thread) {
    siginfo_t info = {.si_signo = TICK_SIGNAL, .si_code = SI_QUEUE};
    info.si_ptr = (void *)KICK_VALUE;
    STORE(has_kicked, 1);
    send_signal(thread, &info);
}

/* At RLIMIT_SIGPENDING a signal still arrives, but as if from nobody. */
static bool describes_kick(int number, int code, u64 sender, u64 value) {
    return number == TICK_SIGNAL && LOAD(has_kicked) &&
           (code == SI_QUEUE || code == SI_TIMER ? value == KICK_VALUE : code == SI_USER && sender == 0);
}

bool is_kick(const siginfo_t *info) {
    return describes_kick(info->si_signo, info->si_code, (u64)info->si_pid, (u64)info->si_ptr);
}

/* Null if it is not in one place. */
static void *data_of_read(const struct thread *thread, const struct call *call) {
    if (thread->piece_count && thread->pieces->copy) {
        return thread->pieces->copy;
    }
    return call->number == __NR_read ? (void *)call->arguments[1] : NULL;
}

static long remove_from_signalfd_data(void *data, long bytes) {
    struct signalfd_siginfo *record = data, *end = record + (u64)bytes / sizeof *end;
    for (; record && (u64)bytes % sizeof *record == 0 && record < end; record++) {
        struct signalfd_siginfo seen;
        if (read_program(&seen, (u64)record, sizeof seen) &&
            describes_kick((int)seen.ssi_signo, seen.ssi_code, seen.ssi_pid, seen.ssi_ptr)) {
            for (; record + 1 < end; record++) {
                guarded_copy(record, record + 1, sizeof *record);
            }
            return bytes - (long)sizeof *record ?: -CALL_NOT_MADE;
        }
    }
    return bytes;
}

/* Returns the call's result without the kick. */
RARE long hide_kick(struct thread *thread, const struct call *call, long result) {
    if (result <= 0 || !LOAD(has_kicked)) {
        return result;
    }
    switch (call->number) {
    case __NR_rt_sigtimedwait:
        return result == TICK_SIGNAL && (!call->arguments[1] || is_kick((const siginfo_t *)call->arguments[1]))
                   ? -CALL_NOT_MADE
                   : result;
    case __NR_read:
    case __NR_readv:
        return remove_from_signalfd_data(data_of_read(thread, call), result);
    case __NR_poll:
    case __NR_ppoll:
    case __NR_select:
    case __NR_pselect6:
        /* They use nothing up. */
        return -CALL_NOT_MADE;
    default:
        return result;
    }
}
