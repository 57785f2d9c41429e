package dev.forensics.x86.dataflow;

import dev.forensics.x86.cpu.Registers;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** The registers that a caller will have once its call returns, by name, as far as an unwinder knows them. */
public record CallerFrame(Map<String, Long> registers) {
    /** The others do not outlast a call. */
    public static final List<String> NAMES = List.of("rip", "rsp", "rbx", "rbp", "r12", "r13", "r14", "r15");

    public long returnAddress() {
        return registers.getOrDefault(Registers.name(Registers.RIP), 0L);
    }

    /** Those that are not known are zero. */
    Registers withThreadPointer(long threadPointer) {
        return new EarlierState(Map.of(), threadPointer, Set.of()).in(this).at(returnAddress());
    }

    public long stackPointer() {
        return registers.getOrDefault(Registers.name(Registers.RSP), 0L);
    }
}
