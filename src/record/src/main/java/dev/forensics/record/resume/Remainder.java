package dev.forensics.record.resume;

import dev.forensics.linux.proc.ProcessMemory;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;

/** The calls that make up the rest of one that was cut short, and the structures that their arguments point to. */
final class Remainder {
    /** As in resume.S. */
    static final int DATA_BYTES = 128;

    /** A result that no call has. */
    private static final long NEVER = Long.MIN_VALUE;

    final List<Step> steps = new ArrayList<>();
    final ByteBuffer data = ProcessMemory.littleEndian(DATA_BYTES);

    private final CutCall call;
    private final long dataAddress;

    /** One call. */
    static final class Step {
        final long[] arguments = new long[6];
        int number;
        long resultSoFar;
        long leadingOn = NEVER;

        Step with(int index, long value) {
            arguments[index] = value;
            return this;
        }
    }

    Remainder(CutCall call, long dataAddress) {
        this.call = call;
        this.dataAddress = dataAddress;
    }

    /** Adds the program's own call, to be changed. Its result is added to {@code resultSoFar}. */
    Step add(long resultSoFar) {
        Step step = new Step();
        step.number = call.number();
        step.resultSoFar = resultSoFar;
        for (int index = 0; index < step.arguments.length; index++) {
            step.arguments[index] = call.argument(index);
        }
        steps.add(step);
        return step;
    }

    /** Returns the address that the words will have in the process. */
    long store(long... words) {
        long address = dataAddress + data.position();
        for (long word : words) {
            data.putLong(word);
        }
        return address;
    }
}
