package dev.forensics.replay.engine;

import dev.forensics.replay.process.Diverged;
import dev.forensics.replay.stream.IncidentStreams;
import dev.forensics.x86.cpu.Registers;
import java.util.OptionalInt;

/** Compares a thread's integer registers with the recorded ones. */
record RegisterCheck(long comparedFlags) {
    private static final long ARITHMETIC_FLAGS = 0x8d5;
    private static final long DIRECTION_FLAG = 0x400;

    static RegisterCheck of(IncidentStreams recording) {
        return new RegisterCheck(DIRECTION_FLAG | (recording.isFromSameVendor() ? ARITHMETIC_FLAGS : 0));
    }

    /** The pc comes first, since everything else follows from a wrong one. */
    OptionalInt firstDifference(Registers actual, Registers recorded) {
        for (int i = 0; i < Registers.COUNT; i++) {
            int register = (Registers.RIP + i) % Registers.COUNT;
            long difference = actual.get(register) ^ recorded.get(register);
            if ((register == Registers.FLAGS ? difference & comparedFlags : difference) != 0) {
                return OptionalInt.of(register);
            }
        }
        return OptionalInt.empty();
    }

    void require(Registers actual, Registers recorded, String when) {
        firstDifference(actual, recorded).ifPresent(register -> {
            throw new Diverged(
                    actual.pc(),
                    String.format(
                            "%s, %s is 0x%x, but was 0x%x in the recording",
                            when, Registers.name(register), actual.get(register), recorded.get(register)));
        });
    }
}
