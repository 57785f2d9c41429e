/* Closing and opening the hot pages. The group's list is not trusted, so what was closed is kept here. */
#include "pages/pages.h"

enum { MAX_SPANS = MAX_VIEWS + MAX_HOT_RANGES };

/* Hot pages that lie side by side here. */
struct span {
    u64 start, end;
    u32 protection;
};

bool hot_pages_are_closed;
static struct span spans[MAX_SPANS];
static u32 span_count, spans_version;
static bool has_spans;
static struct span stepped;

static struct span span_of(const struct view *view, struct page_range range) {
    u32 first = MAX(range.first, view->first_page), end = MIN(range.end, page_number(view, view->start + view->bytes));
    if (view->is_whole && first < end) {
        /* Another process may have this memory in pieces, and have written to only one. The rest must not open. */
        bool is_all_hot = (u64)(end - first) * PAGE_BYTES == view->bytes;
        return (struct span){view->start, view->start + view->bytes, view->protection & (is_all_hot ? ~0U : PROT_READ)};
    }
    return (struct span){view->start + (u64)(first - view->first_page) * PAGE_BYTES,
                         view->start + (u64)(MAX(first, end) - view->first_page) * PAGE_BYTES, view->protection};
}

static bool add_span(struct span span) {
    struct span *last = span_count ? &spans[span_count - 1] : NULL;
    if (span.start == span.end || !span.protection || (last && last->end >= span.end)) {
        return true;
    }
    if (last && last->end == span.start && last->protection == span.protection) {
        last->end = span.end;
    } else if (span_count < MAX_SPANS) {
        spans[span_count++] = span;
    } else {
        return false;
    }
    return true;
}

static bool find_spans(const struct parallel *parallel) {
    span_count = 0;
    spans_version = parallel->hot_version;
    has_spans = true;
    for (const struct view *view = views.list; view < views.list + view_count(); view++) {
        for (u32 i = 0; i < MIN(parallel->hot_count, (u32)MAX_HOT_RANGES); i++) {
            has_spans = has_spans && add_span(span_of(view, parallel->hot[i]));
        }
    }
    return has_spans;
}

static bool protect_spans(bool opens) {
    for (const struct span *span = spans; span < spans + span_count; span++) {
        if (!protect_pages(span->start, span->end - span->start, opens ? span->protection : PROT_NONE)) {
            return false;
        }
    }
    return true;
}

RARE bool open_hot_pages(void) {
    bool were_closed = hot_pages_are_closed;
    hot_pages_are_closed = false;
    stepped.end = 0;
    return !were_closed || (drop_mirrors() && protect_spans(true));
}

/* Mirrors stay, and are brought up to date. */
RARE bool close_hot_pages(const struct group *group) {
    if ((!has_spans || spans_version != group->parallel.hot_version) &&
        !(open_hot_pages() && find_spans(&group->parallel))) {
        return false;
    }
    if (!hot_pages_are_closed) {
        hot_pages_are_closed = true;
        return protect_spans(false);
    }
    struct span opened = stepped;
    stepped.end = 0;
    return (!opened.end || protect_pages(opened.start, opened.end - opened.start, PROT_NONE)) && refresh_mirrors();
}

/* For a range that has become hot since this process last opened any. */
bool open_hot_range(const struct view *view, struct page_range range) {
    struct span span = span_of(view, range);
    return protect_pages(span.start, span.end - span.start, span.protection);
}

static const struct span *closed_span_at(u64 address) {
    for (const struct span *span = spans; hot_pages_are_closed && span < spans + span_count; span++) {
        if (span->start <= address && address < span->end) {
            return span;
        }
    }
    return NULL;
}

bool is_closed(u64 address) {
    return closed_span_at(address);
}

/* A cold page stays read-only, and a write will fault again. */
RARE bool open_for_one_step(u64 address) {
    const struct span *closed = closed_span_at(address);
    if (closed) {
        const struct view *view = view_at(address);
        stepped = span_of(view, pages_around(view, address));
        if (!drop_mirror(stepped.start) ||
            !protect_pages(stepped.start, stepped.end - stepped.start, closed->protection)) {
            return false;
        }
    }
    return refresh_mirrors();
}

void forget_hot_pages(void) {
    hot_pages_are_closed = has_spans = false;
    stepped.end = 0;
}
