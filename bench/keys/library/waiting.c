/*
 * The design `wait`. A slice keeps its pages, and the token if it has touched a contended page, until its next event.
 * The order in which slices end is then a serial order. A thread that must wait ends its own slice at the fault, which
 * replay can find as the first touch of that page, so there is no deadlock.
 */
#include "study.h"

#define AT_ONCE (10 * MICROSECOND)
enum { TOKEN_CREDIT = 8, TICKS_BEFORE_FINGERPRINT = 2 };

void wait_for_page(struct thread *thread, uintptr_t address, bool writes) {
    for (int key; !may_touch(thread, key = page_at(address)->key, writes);) {
        bool needs_token = key == KEY_CONTENDED || holds_token(thread);
        if (key == KEY_CONTENDED) {
            thread->lives_on_token = __rdtsc() - thread->gave_way_at < AT_ONCE;
        }
        thread->token_credit = 0;
        end_slice(thread);
        if (key != KEY_CONTENDED) {
            stop_users_of(key);
            move_page(thread, address, key, writes);
            resume_users_of(key);
        } else {
            take_token(thread);
        }
        thread->token_credit = key != KEY_CONTENDED && needs_token;
        begin_slice(thread);
        if (key == KEY_CONTENDED) {
            retry_contended_page(thread, address);
        }
        thread->token_credit = needs_token ? TOKEN_CREDIT : 0;
    }
}

void give_way(struct thread *thread) {
    thread->token_credit = 0;
    end_slice(thread);
    if (design == DESIGN_TOKEN) {
        let_others_go_first();
    }
    begin_slice(thread);
    thread->gave_way_at = __rdtsc();
}

/* The agent prepares a fingerprint at one tick, and takes it at the next. */
void on_tick(struct thread *thread, greg_t *registers) {
    if (!thread->is_wanted || design == DESIGN_STEP) {
        return;
    }
    if (++thread->ticks_wanted == TICKS_BEFORE_FINGERPRINT) {
        counters->fingerprints++;
        give_way(thread);
    } else if (design == DESIGN_POLL) {
        seek_branch(thread, registers);
    }
}
