package dev.forensics.agent;

import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.Objects;

/** The compiled C that ships inside this module. */
public enum Binaries {
    /** The recording agent's memory image, from {@link Abi#TEXT_START}. */
    RECORDER("recorder.bin"),
    /** The injection stub, which expects the thread's registers and signal mask directly after it. */
    BOOT_STUB("boot.bin"),
    /** The system calls in those two, as call_notes.h lays them out. */
    CALL_NOTES("calls.bin"),
    /** The places at which the recording agent's calls can be interrupted, as window.h lays them out. */
    WINDOWS("windows.bin"),
    /** The code that makes the rest of a call which was cut short. */
    RESUME_STUB("resume.bin"),
    /** The executable that becomes a replay process. */
    REPLAYER("replayer.elf"),
    LAUNCHER("forensics-launch");

    private final String resource;

    Binaries(String resource) {
        this.resource = resource;
    }

    public byte[] read() {
        try (InputStream in = Objects.requireNonNull(Binaries.class.getResourceAsStream(resource), resource)) {
            return in.readAllBytes();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
