package dev.forensics.cli.output;

import dev.forensics.debug.events.Quoting;
import dev.forensics.linux.abi.Signals;
import dev.forensics.trace.manifest.Manifest.End;
import org.jspecify.annotations.Nullable;

/** How a process ended, as JSON and text show it. {@code kind} is signal, exit, snapshot or unrecorded. */
public record Ending(
        String kind,
        @Nullable String signal,
        @Nullable Integer code,
        @Nullable String pc) {
    /** A process without an end still ran when the incident was sealed. */
    public static Ending of(@Nullable End end) {
        if (end == null) {
            return new Ending("snapshot", null, null, null);
        }
        return switch (end.kind()) {
            case End.SIGNAL ->
                new Ending(end.kind(), Signals.name(end.code()), null, end.pc() == 0 ? null : Quoting.hex(end.pc()));
            case End.EXIT -> new Ending(end.kind(), null, end.code(), null);
            default -> new Ending(end.kind(), null, null, null);
        };
    }

    public String describe() {
        return switch (kind) {
            case End.SIGNAL -> "died of " + signal + (pc == null ? "" : " at " + pc);
            case End.EXIT -> "exited with code " + code;
            case End.UNRECORDED -> "ran on unrecorded";
            default -> "was still running";
        };
    }
}
