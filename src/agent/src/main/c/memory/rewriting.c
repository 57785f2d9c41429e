/* Noticing call sites that trap often, and making room for the recorder's trampolines. */
#include "memory/memory.h"
#include "log/log.h"
#include "requests/requests.h"
#include <linux/mman.h>

enum { SITE_COUNTERS = 1024 };

static struct { u32 site, traps; } counters[SITE_COUNTERS];

static void enter_area(u64 area) {
    for (unsigned i = 0; i < MAX_TRAMPOLINE_AREAS; i++) {
        if (!local.trampoline_areas[i]) {
            local.trampoline_areas[i] = area;
            return;
        }
    }
}

static void ask_for_rewrite(struct thread *thread, u64 site) {
    log_reach(thread);
    if (ask_recorder(thread, REQUEST_REWRITE, site, 0, 0) == ANSWER_NEED_TRAMPOLINES) {
        make_room(TRAMPOLINE_AREA_BYTES);
        long area = kernel(mmap, thread->answer_value, TRAMPOLINE_AREA_BYTES, PROT_READ | PROT_EXEC,
                           MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0);
        if (!is_error(area)) {
            LOG_WORDS(thread, EVENT_ADDRESS_SPACE, SPACE_MAP, (u64)area, TRAMPOLINE_AREA_BYTES, PROT_READ | PROT_EXEC,
                      0, 0);
            enter_area((u64)area);
            if (local.locks_future) {
                unlock_own_memory();
            }
            ask_recorder(thread, REQUEST_REWRITE, site, 0, 0);
        }
    }
}

RARE void note_trapped_call(struct thread *thread) {
    u64 site = call_site(&thread->registers);
    thread->was_trapped = false;
    if (thread->mode != MODE_HOLDER) {
        return;
    }
    this_process()->trapped_calls++;
    __auto_type counter = &counters[(site * 0x9e3779b97f4a7c15 >> 40) % SITE_COUNTERS];
    if (counter->site != (u32)site) {
        counter->site = (u32)site;
        counter->traps = 0;
    }
    if (++counter->traps == settings.rewrite_after_traps) {
        ask_for_rewrite(thread, site);
    }
}
