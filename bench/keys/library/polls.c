/*
 * The design `poll` is `wait` with events inside long computations. Where a tick finds a thread that keeps another
 * waiting, its next branch with a 32-bit displacement is sent through a poll. That ends the slice if somebody waits.
 * A thread counts its polls, so replay could find the point without a fingerprint.
 */
#include "study.h"

#define SOON (10 * MICROSECOND)
enum { MOST_STEPS = 100 };

extern const uint8_t poll_pattern[], poll_pattern_end[];

/* At an event. Polls slow the program, so none is added where an event came soon anyway. */
void add_poll_if_late(struct thread *thread) {
    uintptr_t end = thread->branch_end;
    thread->branch_end = 0;
    if (!end || __rdtsc() - thread->found_branch_at < SOON) {
        return;
    }
    lock(&patches_lock);
    uintptr_t stub = make_stub(poll_pattern, poll_pattern_end, thread->branch_target);
    if (stub) {
        patch(end - 4, (uint32_t)(stub - end), 4);
    }
    atomic_flag_clear(&patches_lock);
}

void seek_branch(struct thread *thread, greg_t *registers) {
    thread->steps_left = MOST_STEPS;
    thread->last_step = registers[REG_RIP];
    registers[REG_EFL] |= TRAP_FLAG;
}

void on_seeking_step(struct thread *thread, greg_t *registers) {
    const uint8_t *code = (const uint8_t *)thread->last_step;
    size_t length = code[0] == 0xe8 || code[0] == 0xe9 ? 5 : code[0] == 0x0f && (code[1] & 0xf0) == 0x80 ? 6 : 0;
    uintptr_t end = thread->last_step + length, target = registers[REG_RIP];
    bool is_done = --thread->steps_left == 0;
    if (length && end + ((int32_t *)end)[-1] == target && can_patch(end - 4, 4) && !is_stub(target)) {
        thread->branch_end = end;
        thread->branch_target = target;
        thread->found_branch_at = __rdtsc();
        is_done = true;
    }
    thread->last_step = target;
    if (is_done) {
        registers[REG_EFL] &= ~TRAP_FLAG;
    }
}
