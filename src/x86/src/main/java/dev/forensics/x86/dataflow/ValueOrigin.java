package dev.forensics.x86.dataflow;

import dev.forensics.x86.cpu.Registers;

/** Where {@link OriginSearch} concludes that a value came from. Registers that it could not recover are zero. */
public sealed interface ValueOrigin {
    Unknown UNKNOWN = new Unknown();

    /** The instruction at the registers' pc read it from a place that still holds it. */
    record Loaded(ValueLocation.InMemory place, long value, Registers registers) implements ValueOrigin {}

    /** It is part of the instruction. */
    record Constant(long value, Registers registers) implements ValueOrigin {}

    /** The call at the registers' pc returned it. */
    record Returned(long value, Registers registers) implements ValueOrigin {}

    /** The instructions lead to a place that does not hold it. Either that has changed since, or they mislead. */
    record Unconfirmed(ValueLocation.InMemory place) implements ValueOrigin {}

    record Unknown() implements ValueOrigin {}
}
