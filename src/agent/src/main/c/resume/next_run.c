/*
 * The last step before the program goes on, in a group whose processes may run side by side (see token/alone.c): as the
 * holder, or alone. After a touch, a page that is read gets a mirror. A write is executed under the token in a single
 * step, whose end is an event, so that the thread can go on alone from there.
 */
#include "resume/resume.h"
#include "pages/pages.h"
#include "token/token.h"

/* For so long after processes were last seen to get in each other's way. */
#define WANTED_FOR_NS SECOND_NS

static bool is_wanted(struct thread *thread, u64 now_ns) {
    struct parallel *parallel = &thread->group->parallel;
    if (thread->had_company) {
        thread->had_company = false;
        parallel->wanted_ns = now_ns;
    }
    bool is_on = now_ns - parallel->wanted_ns < WANTED_FOR_NS || LOAD(parallel->lone_runners);
    if (is_on != parallel->is_on) {
        STORE(parallel->is_on, is_on);
    }
    return is_on;
}

/*
 * Only a tick ends a spin on a mirror. A program that steps itself has the flag in use. And the agent reads the
 * program's stack as a thread comes in.
 */
static bool may_go_alone(struct thread *thread) {
    heed_lone_runners(thread);
    return thread->timer >= 0 && !LOAD(thread->group->parallel.recalls) && !is_single_stepped(&thread->registers) &&
           guard_views(thread) && !view_at(stack_pointer_of(&thread->registers)) && !holds_robust_lock();
}

/* False if the kernel has refused a change. */
static bool prepare_pages(struct thread *thread, const struct touch *touch, bool *goes_alone) {
    const struct view *view = touch ? view_at(touch->address) : NULL;
    if (view && (touch->is_write || view->is_whole)) {
        thread->is_stepping = true;
        begin_single_step(&thread->registers);
        return open_for_one_step(touch->address);
    }
    if (!close_hot_pages(thread->group)) {
        return false;
    }
    *goes_alone = !touch || !is_closed(touch->address) || add_mirror(touch->address);
    return true;
}

OUT_OF_LINE void plan_next_run(struct thread *thread) {
    struct group *group = thread->group;
    enum run_end last = thread->last_run_end;
    thread->last_run_end = RUN_ENDS_AT_CALL;
    thread->run_began_ns = 0;
    if (thread->mode != MODE_HOLDER || LOAD(group->state) != GROUP_EXACT || LOAD(local.is_leaving)) {
        thread->had_company = false;
        SWAP_IF(group->parallel.is_on, 1, 0);
        return lift_guard();
    }
    if (UNLIKELY(is_guard_outdated(group))) {
        heed_lone_runners(thread);
    }
    if (last == RUN_ENDS_AT_CALL && group->parallel.is_on && is_surely_short_run(thread)) {
        return stop_keeping_pages_closed(group);
    }
    u64 now_ns = monotonic_ns(thread);
    if (!is_wanted(thread, now_ns)) {
        return lift_guard();
    }
    age_hot_list(group, now_ns);
    if (last == RUN_ENDS_AT_TICK) {
        /* A mirror that is no longer read would only cause more preemptions. */
        stop_keeping_pages_closed(group);
    }
    /* A signal's handler may have come between. */
    const struct touch *touch =
        last == RUN_ENDS_AT_TOUCH && thread->touch.pc == pc_of(&thread->registers) ? &thread->touch : NULL;
    bool goes_alone = false;
    if (expects_long_run(thread, last, now_ns) && may_go_alone(thread)) {
        u64 began_ns = monotonic_ns(thread);
        if (!prepare_pages(thread, touch, &goes_alone)) {
            return give_up_guard(group);
        }
        now_ns = monotonic_ns(thread);
        pay_for_pages(thread, last, began_ns, now_ns);
    }
    thread->run_began_ns = now_ns;
    if (!thread->is_stepping && !(goes_alone && go_alone(thread))) {
        stop_keeping_pages_closed(group);
    }
}
