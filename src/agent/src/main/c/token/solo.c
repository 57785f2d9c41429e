/*
 * An exec while other threads run free. It gives the kernel the program's own signal actions, under which their next
 * trap could be fatal, and it must not cross another exec or the end of the process. So one thread at a time is the
 * soloist, and the others wait as they would for the token: until the exec has failed, or until their deadline.
 */
#include "token/token.h"

/* A thread that makes no calls stops at its next tick. */
enum { MOST_LOOKS = 100 };

/* False if the thread has to give way to another exec or to the end of the process, and try again. */
bool begin_solo(struct thread *thread) {
    if (!SWAP_IF(local.soloist, 0, thread->tid)) {
        await_soloist(thread);
        return false;
    }
    if (LOAD(local.is_dying)) {
        end_solo(thread);
        return false;
    }
    return true;
}

void await_other_threads(const struct thread *thread) {
    heed_soloist_until(kernel_monotonic_ns() + SECOND_NS);
    for (u32 index = 0, looks = 0; index < local.thread_limit && looks < MOST_LOOKS;) {
        struct thread *other = thread_block(index);
        if (other == thread || other->is_guest || LOAD(other->activity) != ACTIVITY_RUNS_FREE) {
            index++;
        } else {
            sleep_on(&other->activity, ACTIVITY_RUNS_FREE, MILLISECOND_NS);
            looks++;
        }
    }
}

void end_solo(struct thread *thread) {
    heed_soloist_until(0);
    STORE(local.soloist, 0);
    wake_sleepers(&local.soloist, EVERYONE);
    call_waiters(thread->group, EVERYONE);
}

/* Returns only if its exec fails. */
void await_soloist(struct thread *thread) {
    if (is_behind_soloist()) {
        release_token(thread, RELEASE_AND_WAKE);
        for (u32 soloist; (soloist = LOAD(local.soloist));) {
            sleep_on(&local.soloist, soloist, SECOND_NS);
        }
        acquire_token(thread);
    }
}
