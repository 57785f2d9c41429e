/* Letting go of the token, or ceasing to run free. */
#include "token/token.h"
#include "pages/pages.h"

void free_token(struct group *group, enum release_style style) {
    ADD(local.runners, -1U);
    SWAP_IF(group->token, local.slot + 1, TOKEN_FREE);
    u32 attention = LOAD(group->attention);
    if (UNLIKELY(attention & ATTENTION_RECORDER)) {
        ring_doorbell();
    } else if (LOAD(group->waiters) && (style == RELEASE_AND_WAKE || attention)) {
        call_waiters(group, 1);
    }
}

/* A doorbell that this misses costs the recorder one of its short sleeps. */
void stop_running_free(struct thread *thread, struct group *group, enum activity next) {
    STORE(thread->activity, next);
    if (UNLIKELY(LOAD(group->state) == GROUP_GATHERING)) {
        ring_doorbell();
    }
}

/* Should it be killed now, the kernel marks its robust locks while others run. The recorder must know of that. */
static void note_robust_locks(struct thread *thread) {
    if (UNLIKELY(!thread->robust_list)) {
        long list = settings.only_observes ? 0 : find_robust_list(0);
        thread->robust_list = !list || is_error(list) ? NEEDS_NO_LOOK : (u64)list;
    }
    struct robust_head head;
    if (thread->robust_list != NEEDS_NO_LOOK && UNLIKELY(!read_program(&head, thread->robust_list, sizeof head) ||
                                                         head.next != thread->robust_list || head.pending)) {
        STORE(this_process()->has_held_robust_lock, 1);
        thread->robust_list = NEEDS_NO_LOOK;
    }
}

void release_token(struct thread *thread, enum release_style style) {
    struct group *group = thread->group;
    u8 mode = thread->mode;
    stop_keeping_pages_closed(group);
    save_context(thread);
    note_robust_locks(thread);
    thread->mode = MODE_PARKED;
    if (mode == MODE_HOLDER) {
        group->last_thread_at_call = thread->is_at_call && thread->is_visible;
        free_token(group, style);
        if (UNLIKELY(thread->token_delay.ended_ns) && style == RELEASE_AND_WAKE) {
            end_delayed_turn(thread, monotonic_ns(thread));
        }
    } else if (mode == MODE_FREE) {
        stop_running_free(thread, group, ACTIVITY_NONE);
    }
}
