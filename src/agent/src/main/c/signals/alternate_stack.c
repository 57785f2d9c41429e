/* The program's alternate signal stack. The kernel only knows the agent's. */
#include "signals/signals.h"
#include "calls/calls.h"

enum { SMALLEST_ALTERNATE_STACK = 2048 };

u32 alternate_stack_state(const struct thread *thread, u64 stack) {
    const struct alternate_stack *alternate = &thread->alternate_stack;
    if (!alternate->size) {
        return ALTERNATE_STACK_DISABLED;
    }
    bool is_on_it = !(alternate->flags & ALTERNATE_STACK_AUTODISARM) && stack - alternate->base - 1 < alternate->size;
    return is_on_it ? ALTERNATE_STACK_IN_USE : 0;
}

long set_alternate_stack(struct thread *thread, const struct alternate_stack *wanted) {
    u32 mode = wanted->flags & ~ALTERNATE_STACK_AUTODISARM;
    if (alternate_stack_state(thread, stack_pointer_of(&thread->registers)) == ALTERNATE_STACK_IN_USE) {
        return -EPERM;
    }
    if (mode > ALTERNATE_STACK_DISABLED) {
        return -EINVAL;
    }
    if (mode != ALTERNATE_STACK_DISABLED && wanted->size < SMALLEST_ALTERNATE_STACK) {
        return -ENOMEM;
    }
    thread->alternate_stack.flags = wanted->flags;
    thread->alternate_stack.base = mode == ALTERNATE_STACK_DISABLED ? 0 : wanted->base;
    thread->alternate_stack.size = mode == ALTERNATE_STACK_DISABLED ? 0 : wanted->size;
    return 0;
}

void change_alternate_stack(struct thread *thread, struct call *call) {
    struct alternate_stack wanted, previous = thread->alternate_stack;
    previous.flags = alternate_stack_state(thread, stack_pointer_of(&thread->registers)) |
                     (previous.flags & ALTERNATE_STACK_AUTODISARM);
    if (call->arguments[0]) {
        long result =
            read_program(&wanted, call->arguments[0], sizeof wanted) ? set_alternate_stack(thread, &wanted) : -EFAULT;
        if (result != 0) {
            return finish_call(thread, call, result);
        }
    }
    finish_with_output(thread, call, call->arguments[1], &previous, sizeof previous);
}
