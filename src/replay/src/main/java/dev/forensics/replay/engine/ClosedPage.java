package dev.forensics.replay.engine;

import dev.forensics.linux.abi.Signals;
import dev.forensics.linux.sys.Kernel;
import dev.forensics.replay.process.Diverged;
import dev.forensics.replay.process.ReplayProcess;
import dev.forensics.replay.process.SandboxedTracee.Arrival;
import dev.forensics.replay.process.Stop;
import dev.forensics.trace.checkpoint.Mapping;
import dev.forensics.trace.event.Event;
import dev.forensics.x86.code.Encodings;

/** The page of a touch, closed as it was in the recording, so that the thread stops at the touch by itself. */
public final class ClosedPage implements AutoCloseable {
    private final ReplayProcess process;
    private final long page;

    public ClosedPage(ReplayProcess process, Event.Touch touch) {
        this.process = process;
        this.page = Kernel.pageStart(touch.address());
        if (process.space()
                .at(page)
                .filter(mapping -> mapping.kind() == Mapping.Kind.SHARED)
                .isEmpty()) {
            throw new Diverged(touch.address(), "a touch of shared memory was due, but none is mapped there");
        }
        process.space().restrictPage(page, touch.isWrite() ? Kernel.PROT_READ : 0);
    }

    /** Such an instruction is stopped half-way, and how far it has got depends on the CPU. */
    public static boolean isByRepeatedInstruction(ReplayProcess process, Event.Touch touch) {
        return Encodings.isRepeated(process.memory().read(touch.registers().pc(), Encodings.LONGEST_INSTRUCTION));
    }

    boolean hasStopped(Arrival arrival) {
        return arrival.stop() instanceof Stop.Signalled fault
                && fault.signal() == Signals.SIGSEGV
                && Kernel.pageStart(fault.address()) == page;
    }

    @Override
    public void close() {
        process.space().restrictPage(page, Kernel.PROT_READ | Kernel.PROT_WRITE | Kernel.PROT_EXEC);
    }
}
