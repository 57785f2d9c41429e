/*
 * The protection of shared pages, which lets a process run without the token and still see only what replay shows it.
 *
 * A page that some member has written is *hot*, and the group keeps a list of those. All others are cold.
 *
 *                        cold pages   hot pages
 *   unguarded            open         open                  runs only while no process runs alone
 *   guarded              read-only    open, once written    as the token's holder, and inside every call
 *   guarded and closed   read-only    closed, or a mirror   may run alone
 *
 * So the kernel can read all of a guarded process's memory during a call, and what it writes goes through scratch
 * space. A mirror is a private, read-only copy in a hot page's place, as that was when the run began.
 *
 * Only a process with one thread is guarded, so nothing here takes a lock. If the kernel refuses a change, the guard is
 * lifted and exactness ends.
 */
#pragma once

#include "core/core.h"

#define views (agent_data.shared_views)

/* views.c */
bool guard_views(struct thread *thread); /* false if this process cannot be guarded now */
void lift_guard(void);
bool holds_robust_lock(void);

/* view_list.c */
const struct view *view_at(u64 address); /* null if there is none, or no guard */
bool overlaps_view(u64 start, u64 bytes);
bool protect_pages(u64 start, u64 bytes, u32 protection);

static inline u32 view_count(void) {
    return MIN(views.count, (u32)MAX_VIEWS);
}

static inline u32 page_number(const struct view *view, u64 address) {
    return view->first_page + (u32)((address - view->start) / PAGE_BYTES);
}

/* The least that can be opened for an access. */
static inline struct page_range pages_around(const struct view *view, u64 address) {
    u32 page = page_number(view, address);
    return view->is_whole ? (struct page_range){view->first_page, page_number(view, view->start + view->bytes)}
                          : (struct page_range){page, page + 1};
}

/* hot_list.c. For the token's holder. */
bool widen_to_hot_range(const struct group *group, struct page_range *pages); /* false if some are cold */
void make_hot(struct group *group, const struct view *view, struct page_range pages);
void empty_hot_list(struct group *group, u64 now_ns);
void age_hot_list(struct group *group, u64 now_ns);

/* closing.c. False if the kernel has refused. */
extern bool hot_pages_are_closed __attribute__((visibility("hidden")));
bool close_hot_pages(const struct group *group);
bool open_hot_pages(void);
bool open_hot_range(const struct view *view, struct page_range range);
bool open_for_one_step(u64 address);
bool is_closed(u64 address);
void forget_hot_pages(void);

/* mirrors.c */
bool add_mirror(u64 address); /* false if the page stays closed */
bool refresh_mirrors(void);
bool has_stale_mirror(void);
bool drop_mirror(u64 address);
bool drop_mirrors(void);

static inline bool is_guard_outdated(const struct group *group) {
    return views.is_guarded && (LOAD(views.is_outdated) || views.hot_since_ns != group->parallel.hot_since_ns);
}

static inline void give_up_guard(struct group *group) {
    leave_exact(group, REASON_UNSUPPORTED);
    lift_guard();
    views.is_refused = 1;
}

/* Before the process rests or makes a call, since the recorder and the kernel then read its memory. */
static inline void stop_keeping_pages_closed(struct group *group) {
    if (UNLIKELY(hot_pages_are_closed) && !open_hot_pages()) {
        give_up_guard(group);
    }
}
