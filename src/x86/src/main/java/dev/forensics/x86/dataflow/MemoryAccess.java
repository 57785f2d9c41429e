package dev.forensics.x86.dataflow;

import java.util.Optional;

/**
 * Memory that an {@link Operation} touches, and the general registers that form its address.
 *
 * @param isFrameSlot whether the address is a fixed distance from the stack pointer or the frame pointer
 */
public record MemoryAccess(
        ValueLocation.InMemory location,
        boolean onlyReads,
        Optional<ValueLocation.InRegister> base,
        Optional<ValueLocation.InRegister> index,
        boolean isFrameSlot) {
    /** The base, if it is wide enough to be a pointer. */
    public Optional<ValueLocation.InRegister> pointer() {
        return base.filter(register -> register.size() == Long.BYTES);
    }
}
