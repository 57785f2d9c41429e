/*
 * Changes threads and processes without the replayer. One kernel thread plays all threads of a process, so a change of
 * thread swaps registers. The other processes of a run sleep here until they are woken for their turn.
 */
#include "replayer/replayer.h"
#include "x86/replayed_thread.h"
#include <linux/futex.h>

static u32 own_process;

static void await_turn(void) {
    u32 *turn = &feed.processes[own_process].turn;
    if (__sync_bool_compare_and_swap(turn, FEED_TURN_AWAITED, FEED_TURN_SLEPT_FOR)) {
        while (__atomic_load_n(turn, __ATOMIC_ACQUIRE) == FEED_TURN_SLEPT_FOR) {
            futex_of_turn(turn, FUTEX_WAIT, FEED_TURN_SLEPT_FOR);
        }
    }
    *turn = FEED_TURN_AWAITED;
}

static void give_turn(u64 process) {
    u32 *turn = &feed.processes[process].turn;
    if (__atomic_exchange_n(turn, FEED_TURN_GIVEN, __ATOMIC_ACQ_REL) == FEED_TURN_SLEPT_FOR) {
        futex_of_turn(turn, FUTEX_WAKE, 1);
    }
}

static void load_thread(void) {
    u32 *loaded = &feed.processes[own_process].loaded;
    if (*loaded != feed.slot) {
        if (*loaded != FEED_NO_SLOT) {
            store_vectors_to(feed.slots[*loaded].vectors, feed.vector_components);
        }
        *loaded = (u32)feed.slot;
        load_vectors_from(feed.slots[feed.slot].vectors, feed.vector_components);
    }
    load_standing_thread(&feed.slots[feed.slot].registers);
}

static void store_thread(bool is_at_call) {
    store_standing_thread(&feed.slots[feed.slot].registers);
    feed.slots[feed.slot].is_at_call = is_at_call;
}

void join_run(u32 process) {
    own_process = process;
    await_turn();
    load_thread();
}

void pass_turn(u8 slot, bool is_at_call) {
    store_thread(is_at_call);
    feed.slot = slot;
    if (feed.slots[slot].process != own_process) {
        give_turn(feed.slots[slot].process);
        await_turn();
    }
    load_thread();
}

void end_run(enum feed_stop stop, bool is_at_call) {
    store_thread(is_at_call);
    feed.stop = stop;
    trap_to_replayer();
}
