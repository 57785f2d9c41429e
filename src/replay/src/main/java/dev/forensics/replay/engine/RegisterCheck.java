package dev.forensics.replay.engine;

import dev.forensics.replay.process.Diverged;
import dev.forensics.replay.stream.IncidentStreams;
import dev.forensics.x86.cpu.RegisterDifference;
import dev.forensics.x86.cpu.Registers;

/** Compares a thread's integer registers with the recorded ones. */
record RegisterCheck(boolean isSameVendor) {
    static RegisterCheck of(IncidentStreams recording) {
        return new RegisterCheck(recording.isFromSameVendor());
    }

    boolean matches(Registers actual, Registers recorded) {
        return RegisterDifference.first(actual, recorded, isSameVendor).isEmpty();
    }

    void require(Registers actual, Registers recorded, String when) {
        RegisterDifference.first(actual, recorded, isSameVendor).ifPresent(register -> {
            throw new Diverged(
                    actual.pc(),
                    String.format(
                            "%s, %s is 0x%x, but was 0x%x in the recording",
                            when, register.name(), register.actual(), register.expected()));
        });
    }
}
