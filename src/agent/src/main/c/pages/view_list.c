/* Looking addresses up in the list of views, which is in ascending order. */
#include "pages/pages.h"

static const struct view *first_view_beyond(u64 address) {
    u32 low = 0, count = views.is_guarded ? view_count() : 0, high = count;
    while (low < high) {
        u32 middle = (low + high) / 2;
        if (views.list[middle].start + views.list[middle].bytes <= address) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low < count ? &views.list[low] : NULL;
}

const struct view *view_at(u64 address) {
    const struct view *view = first_view_beyond(address);
    return view && view->start <= address ? view : NULL;
}

bool overlaps_view(u64 start, u64 bytes) {
    const struct view *view = first_view_beyond(start);
    return view && (view->start <= start || view->start - start < bytes);
}

/* Each is spelt out, so that the check of seccomp filters sees that none makes memory executable. */
bool protect_pages(u64 start, u64 bytes, u32 protection) {
    if (protection & PROT_WRITE) {
        return kernel(mprotect, start, bytes, PROT_READ | PROT_WRITE) == 0;
    }
    if (protection & PROT_READ) {
        return kernel(mprotect, start, bytes, PROT_READ) == 0;
    }
    return kernel(mprotect, start, bytes, PROT_NONE) == 0;
}
