/* Putting the guard on this process's views of shared memory, and lifting it. */
#include "pages/pages.h"
#include "requests/requests.h"

/* If the process is killed, the kernel must be able to write to such a lock, or its waiters would wait for ever. */
bool holds_robust_lock(void) {
    struct robust_head head;
    long list = find_robust_list(0);
    return list && (is_error(list) || overlaps_view((u64)list, sizeof head) ||
                    !read_program(&head, (u64)list, sizeof head) || head.next != (u64)list || head.pending);
}

static bool has_one_thread(const struct thread *thread) {
    return local.live_threads == 1 && !thread->is_guest && !local.watched_guests;
}

/* A guard that could not be lifted again would be fatal. */
static bool may_change_pages(const struct thread *thread) {
    const u64 page = MIRRORS_START, data = PROT_READ | PROT_WRITE;
    return agent_may(thread, mprotect, page, PAGE_BYTES, data) &&
           agent_may(thread, mprotect, page, PAGE_BYTES, PROT_READ) &&
           agent_may(thread, mprotect, page, PAGE_BYTES, PROT_NONE) &&
           agent_may(thread, mremap, page, PAGE_BYTES, PAGE_BYTES, MREMAP_MAYMOVE | MREMAP_FIXED, page);
}

/* The first page goes first, which fails where pages are huge. */
static bool make_read_only(const struct view *view) {
    u32 protection = view->protection & PROT_READ;
    return (view->is_whole || protect_pages(view->start, PAGE_BYTES, protection)) &&
           protect_pages(view->start, view->bytes, protection);
}

RARE bool guard_views(struct thread *thread) {
    if (views.is_guarded) {
        return true;
    }
    /* Pending io_uring and AIO requests may use any page at any time. */
    if (LOAD(views.is_refused) || LOAD(agent_data.asynchronous.count) || !has_one_thread(thread) ||
        (thread->is_at_call && thread->is_in_special_call) || !may_change_pages(thread) || holds_robust_lock()) {
        return false;
    }
    views.is_outdated = 0;
    views.hot_since_ns = thread->group->parallel.hot_since_ns;
    if (ask_recorder(thread, REQUEST_VIEWS, 0, 0, 0) != ANSWER_DONE || LOAD(thread->group->state) != GROUP_EXACT) {
        views.is_refused = 1;
        return false;
    }
    STORE(views.is_guarded, 1);
    bool is_done = !view_at(thread->clear_tid_address);
    for (u32 i = 0; i < view_count() && is_done; i++) {
        is_done = make_read_only(&views.list[i]);
    }
    if (!is_done) {
        lift_guard();
        views.is_refused = 1;
    }
    return is_done;
}

/* It only joins mappings, and so meets no limit. */
RARE void lift_guard(void) {
    if (views.is_guarded) {
        drop_mirrors();
        forget_hot_pages();
        for (u32 i = 0; i < view_count(); i++) {
            protect_pages(views.list[i].start, views.list[i].bytes, views.list[i].protection);
        }
        STORE(views.is_guarded, 0);
    }
}
