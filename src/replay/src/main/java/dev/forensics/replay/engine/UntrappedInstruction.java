package dev.forensics.replay.engine;

import dev.forensics.replay.process.Diverged;
import dev.forensics.replay.process.ReplayProcess;
import dev.forensics.replay.process.ReplayThread;
import dev.forensics.replay.process.SandboxedTracee.Arrival;
import dev.forensics.trace.checkpoint.Mapping;
import dev.forensics.trace.event.Event;
import dev.forensics.x86.code.Encodings;
import dev.forensics.x86.code.OutsideInstruction;
import dev.forensics.x86.cpu.Registers;

/**
 * An emulated instruction that has no trap in its place, as in generated code. A program may run other code at its address
 * before it writes this one there.
 */
public record UntrappedInstruction(ReplayProcess process, Event.Instruction event) {
    /** Its kind is decided within so many bytes, which two aligned words always cover. */
    private static final int TELLING_BYTES = 6;

    public static boolean isOne(ReplayProcess process, Event.Instruction event) {
        return !event.isProbeReturn() && (event.isForeignCall() || !process.hasTrapAt(event.pc()));
    }

    /** Writable code may hold a trap too, if the program has made it so or copied it. */
    public boolean isInPlace() {
        byte[] code = process.memory().read(event.pc(), Encodings.LONGEST_INSTRUCTION);
        return Encodings.isTrap(code, 0) || OutsideInstruction.startsWith(code, event.kind());
    }

    /** Runs to it. Returns which visit of its address that was, if it {@code counts} them. */
    long reach(ReplayThread thread, boolean counts) {
        long deadlineNs = System.nanoTime() + process.tracee().longestRunNs();
        // A write through another mapping would pass a watchpoint.
        boolean watchesWrites = !counts
                && process.space()
                        .at(event.pc())
                        .filter(at -> at.kind() != Mapping.Kind.SHARED)
                        .isPresent();
        Registers from = thread.registers();
        for (long visits = 0; System.nanoTime() - deadlineNs < 0; ) {
            boolean awaitsCode = watchesWrites && !isInPlace();
            Arrival arrival = run(thread, from, awaitsCode);
            visits += awaitsCode ? 0 : 1;
            if (!awaitsCode && isInPlace()) {
                return visits;
            }
            from = awaitsCode ? arrival.registers() : arrival.registers().copy().pastBreakpoint();
        }
        throw new Diverged(
                event.pc(), "the program keeps passing this address, but the recorded instruction is not there");
    }

    private Arrival run(ReplayThread thread, Registers from, boolean awaitsCode) {
        try {
            if (awaitsCode) {
                process.tracee().debugRegisters().watchData(0, event.pc() & -Long.BYTES, Long.BYTES, false);
                process.tracee()
                        .debugRegisters()
                        .watchData(1, (event.pc() + TELLING_BYTES) & -Long.BYTES, Long.BYTES, false);
            } else {
                process.tracee().debugRegisters().watchExecution(0, event.pc());
            }
            Arrival arrival = process.run(thread, from);
            thread.moveTo(arrival.registers(), false);
            MomentFinder.requireBreakpoint(arrival, event.pc());
            return arrival;
        } finally {
            process.tracee().unwatchAll();
        }
    }
}
