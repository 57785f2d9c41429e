/*
 * The group's list of hot pages. Each addition must wait for all that run alone, so a range that has grown a few times
 * doubles. Pages that were written only once, as a cache's are when it is filled, go when the whole list is emptied.
 */
#include "pages/pages.h"

enum { SMALLEST_DOUBLED_PAGES = 4, MOST_LASTING_PAGES = 32 };
#define LONG_LIST_LIFETIME_NS (30 * SECOND_NS)

static u32 hot_count(const struct parallel *parallel) {
    return MIN(parallel->hot_count, (u32)MAX_HOT_RANGES);
}

bool widen_to_hot_range(const struct group *group, struct page_range *pages) {
    for (u32 i = 0; i < hot_count(&group->parallel); i++) {
        struct page_range hot = group->parallel.hot[i];
        if (hot.first <= pages->first && pages->end <= hot.end) {
            *pages = hot;
            return true;
        }
    }
    return false;
}

static struct page_range spanning(struct page_range one, struct page_range other) {
    return (struct page_range){MIN(one.first, other.first), MAX(one.end, other.end)};
}

static u32 distance(struct page_range range, u32 page) {
    return page < range.first ? range.first - page : page - MIN(page, range.end - 1);
}

static struct page_range range_for(const struct parallel *parallel, const struct view *view, u32 page) {
    const struct page_range *nearest = NULL;
    for (const struct page_range *range = parallel->hot; range < parallel->hot + hot_count(parallel); range++) {
        nearest = !nearest || distance(*range, page) < distance(*nearest, page) ? range : nearest;
    }
    u32 pages = nearest ? nearest->end - nearest->first : 0;
    if (!nearest || (distance(*nearest, page) > pages && hot_count(parallel) < MAX_HOT_RANGES)) {
        return (struct page_range){page, page + 1};
    }
    u32 more = pages < SMALLEST_DOUBLED_PAGES ? 0 : pages;
    if (page < nearest->first) {
        return (struct page_range){page - MIN(more, page - view->first_page), nearest->end};
    }
    u32 view_end = page_number(view, view->start + view->bytes);
    return spanning(*nearest, (struct page_range){page, page + 1 + MIN(more, view_end - page - 1)});
}

RARE void make_hot(struct group *group, const struct view *view, struct page_range pages) {
    struct parallel *parallel = &group->parallel;
    struct page_range added = spanning(pages, range_for(parallel, view, pages.first)), kept[MAX_HOT_RANGES];
    u32 count = 0, place = 0;
    for (u32 i = 0; i < hot_count(parallel); i++) {
        struct page_range range = parallel->hot[i];
        if (range.end < added.first || range.first > added.end) {
            place += range.end < added.first;
            kept[count++] = range;
        } else {
            added = spanning(added, range);
        }
    }
    count = MIN(count + 1, (u32)MAX_HOT_RANGES);
    for (u32 i = 0; i < count; i++) {
        parallel->hot[i] = i == place ? added : kept[i - (i > place)];
    }
    parallel->hot_count = count;
    parallel->hot_version++;
}

/* Lone runners are safe, since a write to a cold page recalls them. Every guard is outdated from here on. */
RARE void empty_hot_list(struct group *group, u64 now_ns) {
    group->parallel.hot_count = 0;
    group->parallel.hot_version++;
    group->parallel.hot_since_ns = now_ns;
}

void age_hot_list(struct group *group, u64 now_ns) {
    const struct parallel *parallel = &group->parallel;
    u64 pages = 0;
    for (u32 i = 0; now_ns - parallel->hot_since_ns > LONG_LIST_LIFETIME_NS && i < hot_count(parallel); i++) {
        pages += parallel->hot[i].end - parallel->hot[i].first;
    }
    if (pages > MOST_LASTING_PAGES) {
        empty_hot_list(group, now_ns);
    }
}
