/* Keeping filters. Like the kernel's they are never changed or removed, so nothing here needs a lock. */
#include "filters/filters.h"

static long claim(u32 *used, u32 count, u32 limit) {
    for (u32 start; (start = LOAD(*used)) + count <= limit;) {
        if (SWAP_IF(*used, start, start + count)) {
            return start;
        }
    }
    return -1;
}

RARE struct filter_step *claim_steps(u32 length) {
    long start = claim(&known_filters.step_count, length, MAX_FILTER_STEPS);
    return start < 0 ? NULL : known_filters.steps + start;
}

/* The room is lost if another thread has claimed some since. */
RARE void drop_steps(const struct filter_step *steps, u32 length) {
    u32 start = (u32)(steps - known_filters.steps);
    SWAP_IF(known_filters.step_count, start + length, start);
}

static bool has_steps(const struct filter *filter, const struct filter_step *steps, u32 length) {
    u32 same = 0;
    const u64 *kept = (const u64 *)(known_filters.steps + filter->first_step);
    while (same < length && kept[same] == ((const u64 *)steps)[same]) {
        same++;
    }
    return same == length;
}

/* Each thread of a pool may install the same filter for itself, and one copy serves them all. */
RARE u32 add_filter(u32 previous, const struct filter_step *steps, u32 length, bool stands_for_strict_mode) {
    for (u32 number = 1; number <= LOAD(known_filters.count); number++) {
        const struct filter *filter = filter_numbered(number);
        if (LOAD(filter->length) == length && filter->previous == previous &&
            filter->stands_for_strict_mode == stands_for_strict_mode && has_steps(filter, steps, length)) {
            drop_steps(steps, length);
            return number;
        }
    }
    u32 number = (u32)(claim(&known_filters.count, 1, MAX_FILTERS) + 1);
    if (number) {
        struct filter *filter = filter_numbered(number);
        filter->previous = previous;
        filter->first_step = (u32)(steps - known_filters.steps);
        filter->stands_for_strict_mode = stands_for_strict_mode;
        STORE(filter->length, length);
    }
    return number;
}
