/* What lets the processes of an exact group run side by side. pages/pages.h and token/alone.c explain it. */
#pragma once

#include "abi/types.h"

/* Pages of shared objects have numbers that are the same in every process: an object's first, plus their offset. */
enum { OBJECT_PAGE_BITS = 22, OBJECT_NUMBERS = 1023 };
enum { MAX_VIEWS = 512, MAX_HOT_RANGES = 24 };

/* One mapping of a shared object, with the protection that the program gave it. */
struct view {
    u64 start, bytes;
    u32 first_page;
    u16 protection;
    u16 is_whole; /* its pieces would never join again, so its pages are all hot or all cold, and get no mirror */
};

/* In private memory. The recorder writes the list when it is asked, and it holds while the process is guarded. */
struct views {
    u32 is_guarded;
    u32 is_outdated; /* set by the recorder: the process must lift its guard before it runs on */
    u32 is_refused;  /* until the recorder clears it, at a checkpoint */
    u32 count;
    u64 hot_since_ns; /* the group's, when the guard was put on */
    struct view list[MAX_VIEWS];
};

struct page_range {
    u32 first, end;
};

enum recall { RECALL_BY_HOLDER = 1, RECALL_BY_RECORDER = 2 };

/* In the arena, for each group. Only the token's holder writes from `wanted_ns` on. */
struct parallel {
    u32 is_on;
    u32 lone_runners;
    u32 recalls;
    u64 held_ticks, lone_ticks; /* of its threads' CPU time, by whether they had the token */
    u64 wanted_ns;              /* when one process last had work while another ran */
    u64 runs;
    s64 credit_ns; /* see resume/forecast.c */
    u64 rest_until_ns, rest_ns;
    u64 hot_since_ns; /* when the list was last emptied */
    u32 hot_version, hot_count;
    struct page_range hot[MAX_HOT_RANGES]; /* in ascending order */
} __attribute__((aligned(64)));
