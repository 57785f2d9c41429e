/*
 * The design `step`. Every fault is an event, and slices are ordered by when they begin. So a page can be taken from a
 * running thread at once, and nobody waits for an event. A touch of a contended page is single-stepped under the token.
 *
 * In the design `seize` no page ever counts as contended, so pages only move.
 *
 * A thread that touches a page which it lost in the same slice needs a fingerprint there. That is only counted. Left
 * out too is what must keep older slices from a page that has just become read-shared.
 */
#include "study.h"

/* Each round of such an instruction would be a step. */
static bool repeats(const greg_t *registers) {
    const uint8_t *code = (const uint8_t *)registers[REG_RIP];
    if (code[0] != 0xf3) {
        return false;
    }
    uint8_t operation = (code[1] & 0xf0) == 0x40 ? code[2] : code[1];
    return operation >= 0xa4 && operation <= 0xaf;
}

/* `registers` is null for the buffer of a call. */
void seize_page(struct thread *thread, uintptr_t address, bool writes, greg_t *registers) {
    struct page *page = page_at(address);
    uint64_t now = __rdtsc();
    if (registers && page->moved_at > thread->slice_began) {
        counters->fingerprints++;
    }
    for (int key; !may_touch(thread, key = page->key, writes);) {
        if (key != KEY_CONTENDED) {
            move_page(thread, address, key, writes);
            continue;
        }
        take_token(thread);
        counters->steps++;
        if (!registers) {
            free_token(thread);
            break;
        }
        registers[REG_EFL] |= TRAP_FLAG;
        if (repeats(registers)) {
            move_page(thread, address, key, true);
        } else {
            retry_contended_page(thread, address);
        }
    }
    counters->slice_cycles += now - thread->slice_began;
    thread->slice_began = holds_token(thread) ? thread->token_taken : __rdtsc();
}
