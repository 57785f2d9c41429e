package dev.forensics.record.resume;

import dev.forensics.agent.Binaries;
import dev.forensics.linux.proc.ProcessMemory;
import dev.forensics.x86.code.Encodings;
import dev.forensics.x86.cpu.Registers;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.OptionalLong;
import java.util.function.Supplier;

/** Sends the threads of one process through resume.S, which has the layout of the stack. */
public final class ResumeStub {
    private static final byte[] CODE = Binaries.RESUME_STUB.read();
    public static final int BYTES = CODE.length;

    private static final int AFTER_CALL = findEndOfCall();
    private static final int RED_ZONE_BYTES = 128;
    private static final int ARGUMENTS = 6;
    private static final int CALL_BYTES = (1 + ARGUMENTS) * Long.BYTES;
    private static final int STEP_BYTES = CALL_BYTES + 3 * Long.BYTES;
    private static final int RETURN_BYTES = (ARGUMENTS + 2) * Long.BYTES;

    private final int pid;
    private final ProcessMemory memory;
    private final Supplier<OptionalLong> installer;
    private OptionalLong address = OptionalLong.empty();

    /** {@code installer} puts the {@link #code} where it stays, and is asked only once a thread needs it. */
    public ResumeStub(int pid, ProcessMemory memory, Supplier<OptionalLong> installer) {
        this.pid = pid;
        this.memory = memory;
        this.installer = installer;
    }

    public static byte[] code() {
        return CODE.clone();
    }

    /** The number of the call that a thread is in, if it is the stub that makes it. */
    public static OptionalInt callMadeAt(Registers registers, ProcessMemory memory) {
        return Arrays.equals(memory.read(registers.pc() - AFTER_CALL, CODE.length), CODE)
                ? OptionalInt.of(memory.readInt(registers.stackPointer() - CALL_BYTES))
                : OptionalInt.empty();
    }

    private static int findEndOfCall() {
        int end = Encodings.SYSTEM_CALL_BYTES;
        while (!Encodings.isSystemCall(CODE, end - Encodings.SYSTEM_CALL_BYTES)) {
            end++;
        }
        return end;
    }

    /** The registers with which a thread makes the rest of its call. Empty if there is none, or the rest is all of it. */
    public Optional<Registers> resume(CutCall call) {
        long stack = call.program().stackPointer();
        long data = stack - RED_ZONE_BYTES - Remainder.DATA_BYTES;
        Remainder rest = new Remainder(call, data);
        if (call.isInterrupted()) {
            new CutWaits(pid, memory, call, rest).plan();
        } else {
            new CutTransfers(pid, memory, call, rest).plan();
        }
        if (rest.steps.isEmpty()) {
            return Optional.empty();
        }
        if (call.isInterrupted()
                && rest.steps.size() == 1
                && callMadeAt(call.program(), memory).isPresent()) {
            return Optional.of(shortenAgain(call, rest, data));
        }
        if (address.isEmpty()) {
            address = installer.get();
        }
        byte[] frame = frame(call, rest);
        long top = stack - RED_ZONE_BYTES - frame.length;
        // A write from outside would also go through a guard page.
        boolean hasRoom = memory.mapsOverlapping(top, top + 1).stream()
                .anyMatch(entry -> entry.isWritable() && entry.contains(stack - 1));
        return address.isPresent() && hasRoom && memory.write(top, frame)
                ? Optional.of(call.program().copy().setStackPointer(top).setPc(address.getAsLong()))
                : Optional.empty();
    }

    /** The stub needs none of the arguments afterwards, so a long wait does not take more stack at each stop. */
    private Registers shortenAgain(CutCall call, Remainder rest, long data) {
        Registers registers = call.fromItsStart();
        long[] arguments = rest.steps.get(0).arguments;
        for (int index = 0; index < ARGUMENTS; index++) {
            long offset = arguments[index] - data;
            if (offset >= 0 && offset < Remainder.DATA_BYTES) {
                // Planned again for the place that the data has, since it may point into itself.
                Remainder inPlace = new Remainder(call, call.argument(index) - offset);
                new CutWaits(pid, memory, call, inPlace).plan();
                memory.write(
                        call.argument(index) - offset, Arrays.copyOf(inPlace.data.array(), inPlace.data.position()));
            } else {
                registers.setCallArgument(index, arguments[index]);
            }
        }
        return registers;
    }

    private static byte[] frame(CutCall call, Remainder rest) {
        int stepsBytes = rest.steps.size() * STEP_BYTES;
        ByteBuffer frame = ProcessMemory.littleEndian(stepsBytes + RETURN_BYTES + Remainder.DATA_BYTES);
        for (Remainder.Step step : rest.steps) {
            frame.putLong(step.number);
            Arrays.stream(step.arguments).forEach(frame::putLong);
            frame.putLong(step.leadingOn).putLong(step.resultSoFar);
            frame.putLong(stepsBytes - frame.position() - Long.BYTES);
        }
        for (int index = 0; index < ARGUMENTS; index++) {
            frame.putLong(call.argument(index));
        }
        frame.putLong(call.program().flags()).putLong(call.program().pc());
        return frame.put(rest.data.array()).array();
    }
}
