package dev.forensics.trace.event;

import dev.forensics.trace.checkpoint.Mapping;
import dev.forensics.trace.checkpoint.ThreadImage;
import dev.forensics.x86.cpu.Registers;
import dev.forensics.x86.cpu.VectorState;
import java.nio.ByteBuffer;
import java.util.List;

/**
 * The rare events, which the replayer plays from outside the process. Unless one names a process, it is about the
 * thread that the stream last switched to. Calls and clock reads are too many to be objects: see {@link EventCursor}.
 */
public sealed interface Event {
    /** Bytes that the kernel, the agent or the recorder wrote. {@code process} is zero for the current one. */
    record Memory(long process, long address, ByteBuffer bytes) implements Event {}

    /** The thread goes on with other registers: in a handler, after one, or before a call that starts again. */
    record NewRegisters(ThreadImage thread) implements Event {}

    /** A signal reaches the program at these registers. Unless it is fatal, its frame and new registers follow. */
    record Signal(SignalOrigin origin, boolean fatal, int number, int code, long address, Registers registers)
            implements Event {}

    /** How replay gets to a signal. The order is part of the format. */
    enum SignalOrigin {
        /** The thread is already there. */
        HERE,
        FAULT,
        /** A fault that only the recording kernel's settings caused. */
        EMULATED_FAULT
    }

    /** An instruction that read the outside world. Bit N of {@code changed} says that register N is in {@code values}. */
    record Instruction(int kind, int length, long pc, long flippedFlags, int changed, List<Long> values)
            implements Event {
        public static final int PROBE_RETURN = 16;
        /** {@code int 0x80}. */
        public static final int FOREIGN_CALL = 18;

        public boolean isForeignCall() {
            return kind == FOREIGN_CALL;
        }

        /** A function has returned to the trampoline of a uprobe, where replay has nothing mapped. */
        public boolean isProbeReturn() {
            return kind == PROBE_RETURN;
        }
    }

    record ThreadStart(ThreadImage thread) implements Event {}

    record ThreadEnd(int tid) implements Event {}

    /** The thread is at its call to fork. The child's events are in {@code stream}, which may be this one. */
    record Fork(long child, long stream, int pid, long stack, long threadPointer, long tidAddress) implements Event {}

    record ProcessEnd(long process, EndKind kind, int code) implements Event {}

    /** The order is part of the format. */
    enum EndKind {
        LEFT,
        EXIT,
        SIGNAL,
        EXEC
    }

    /** What a call did to the address space. docs/events.md gives the operands of each change. */
    record AddressSpace(Change change, long address, long length, long first, long second, long third)
            implements Event {}

    /** The order is part of the format, which counts from one. */
    enum Change {
        MAP,
        UNMAP,
        PROTECT,
        MOVE,
        DISCARD,
        ZERO,
        DETACH
    }

    /** A mapping of a file or a shared object. If it {@code clears} the object, memory events bring the content. */
    record Mapped(Mapping mapping, boolean clears) implements Event {}

    /**
     * The fingerprint of the moment at which the thread was stopped between two events.
     *
     * @param words some that changed just before, and so tell this visit of the pc from earlier ones cheaply
     * @param pageHashes of the pages written since the last event
     * @param complete false if there were too many pages, so that a match is only a candidate
     */
    record Preempt(Registers registers, VectorState vectors, List<Word> words, List<Word> pageHashes, boolean complete)
            implements Event {}

    /** The thread is about to write to, or else to read, this page of shared memory, for the first time since its last event. */
    record Touch(long address, boolean isWrite, Registers registers) implements Event {}

    /** The thread executes one instruction, which takes it to this address. */
    record Step(long pc) implements Event {}

    record Word(long address, long value) {}
}
