/* How long the agent waits for the recorder. */
#include "requests/requests.h"

/* For those who can wait longer than usual: a heartbeat may be slower than the usual limit on silence. */
#define HEARTBEAT_GRACE_NS (400 * MILLISECOND_NS)

bool keeps_waiting_for_recorder(struct patience *patience, u64 deadline_ns) {
    u64 heartbeat = LOAD(arena.heartbeat);
    if (heartbeat != patience->heartbeat) {
        patience->heartbeat = heartbeat;
        patience->heartbeat_seen_ns = patience->waited_ns;
    }
    u64 silent_ns = patience->waited_ns - patience->heartbeat_seen_ns;
    bool is_silent = silent_ns > MAX(settings.silence_ns, deadline_ns > settings.deadline_ns ? HEARTBEAT_GRACE_NS : 0);
    bool is_known_silent = local.silent_heartbeat == heartbeat + 1 || LOAD(arena.silent_heartbeat) == heartbeat + 1;
    if (is_known_silent && deadline_ns <= settings.deadline_ns) {
        return false;
    }
    if (is_silent || (!settings.waits_for_recorder && patience->waited_ns > deadline_ns)) {
        /* Until the heartbeat moves again, nobody in this process or its children waits for it. */
        local.silent_heartbeat = heartbeat + 1;
        /* Otherwise each child of a parent that never asks would have to find out for itself. */
        if (silent_ns > settings.silence_ns / 2) {
            STORE(arena.silent_heartbeat, heartbeat + 1);
        }
        return false;
    }
    return true;
}
