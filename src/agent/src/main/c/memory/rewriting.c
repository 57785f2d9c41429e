/* Noticing call sites that trap often, and making room for the recorder's trampolines. */
#include "memory/memory.h"
#include "log/log.h"
#include "requests/requests.h"
#include "token/token.h"
#include <linux/mman.h>

enum { SITE_COUNTERS = 1024, SLOTS_TRIED = 8 };

static struct site_counter { u32 site, traps; } counters[SITE_COUNTERS];

/* Two hot sites that took turns in one slot would never be rewritten, so the next slots are tried too. */
static struct site_counter *counter_of(u64 site) {
    u64 first = site * 0x9e3779b97f4a7c15 >> 40;
    struct site_counter *counter = &counters[first % SITE_COUNTERS];
    for (unsigned i = 1; i < SLOTS_TRIED && counter->site && counter->site != (u32)site; i++) {
        counter = &counters[(first + i) % SITE_COUNTERS];
    }
    if (counter->site != (u32)site) {
        counter->site = (u32)site;
        counter->traps = 0;
    }
    return counter;
}

static void enter_area(u64 area) {
    for (unsigned i = 0; i < MAX_TRAMPOLINE_AREAS; i++) {
        if (SWAP_IF(local.trampoline_areas[i], 0, area)) {
            return;
        }
    }
}

/* Without the token, the recorder has to bring the whole process to rest, this thread included. */
static enum answer ask_for_rewrite(struct thread *thread, u64 site) {
    if (thread->mode == MODE_HOLDER) {
        log_reach(thread);
        return ask_recorder(thread, REQUEST_REWRITE, site, true, 0);
    }
    release_token(thread, RELEASE_QUIETLY);
    enum answer answer = ask_recorder(thread, REQUEST_REWRITE, site, false, 0);
    acquire_token(thread);
    return answer;
}

static bool add_area(struct thread *thread, u64 address) {
    log_reach(thread);
    make_room(TRAMPOLINE_AREA_BYTES);
    long area = kernel(mmap, address, TRAMPOLINE_AREA_BYTES, PROT_READ | PROT_EXEC,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0);
    if (is_error(area)) {
        return false;
    }
    LOG_WORDS(thread, EVENT_ADDRESS_SPACE, SPACE_MAP, (u64)area, TRAMPOLINE_AREA_BYTES, PROT_READ | PROT_EXEC, 0, 0);
    enter_area((u64)area);
    if (local.locks_future) {
        unlock_own_memory();
    }
    return true;
}

/* False if it is worth trying again. */
static bool rewrite(struct thread *thread, u64 site) {
    enum answer answer = ask_for_rewrite(thread, site);
    if (answer == ANSWER_NEED_TRAMPOLINES && add_area(thread, thread->answer_value)) {
        answer = ask_for_rewrite(thread, site);
    }
    return answer == ANSWER_DONE;
}

RARE void note_trapped_call(struct thread *thread) {
    enum { RETRY_DELAY = 20 };
    u64 site = call_site(&thread->registers);
    thread->was_trapped = false;
    ADD(this_process()->trapped_calls, 1);
    struct site_counter *counter = counter_of(site);
    if (settings.rewrite_after_traps && ADD(counter->traps, 1) == settings.rewrite_after_traps && may_observe() &&
        !rewrite(thread, site)) {
        STORE(counter->traps, -RETRY_DELAY * settings.rewrite_after_traps);
    }
}
