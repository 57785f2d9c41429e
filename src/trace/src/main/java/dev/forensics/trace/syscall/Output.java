package dev.forensics.trace.syscall;

import java.util.Set;

/**
 * Memory that a call writes, or sends.
 *
 * @param argument index of the pointer
 * @param countArgument index of the count, or 0 if the shape has none
 * @param size bytes in one element, or 0 if the shape has none
 * @param extra bytes before the first element
 * @param flags when it applies, beyond a call that succeeds
 */
public record Output(Shape shape, int argument, int countArgument, int size, int extra, Set<OutputFlag> flags) {
    /** Whether the kernel also writes it when the call fails. */
    public boolean onFailure() {
        return flags.contains(OutputFlag.ON_FAILURE);
    }
}
