package dev.forensics.replay.process;

import dev.forensics.trace.checkpoint.ThreadImage;
import dev.forensics.trace.syscall.SyscallTable;
import dev.forensics.x86.cpu.Registers;
import dev.forensics.x86.cpu.VectorState;

/** A recorded thread's state between two turns on its process's one real thread. */
public final class ReplayThread {
    private final int tid;
    private final String name;
    private Registers registers;
    private boolean atCall;
    /** Stale while the thread is the one that is loaded. */
    VectorState vectors;

    ReplayThread(ThreadImage image) {
        this.tid = image.tid();
        this.name = image.name();
        this.registers = image.registers().copy();
        this.atCall = image.atCall();
        this.vectors = image.vectors();
    }

    public int tid() {
        return tid;
    }

    public String name() {
        return name;
    }

    /** Changing them changes the thread. */
    public Registers registers() {
        return registers;
    }

    /** Whether the pc is just after a syscall instruction whose event has not been played. */
    public boolean isAtCall() {
        return atCall;
    }

    /** Whether it is at a call that hands bytes to a descriptor. */
    public boolean isSending() {
        return atCall
                && SyscallTable.lookup(registers.callNumber()).stream()
                        .flatMap(call -> call.outputs().stream())
                        .anyMatch(output -> output.shape().isSent());
    }

    public void moveTo(Registers changed, boolean isAtCall) {
        registers = changed;
        atCall = isAtCall;
    }
}
