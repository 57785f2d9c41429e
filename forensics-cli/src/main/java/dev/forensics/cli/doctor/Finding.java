package dev.forensics.cli.doctor;

import org.jspecify.annotations.Nullable;

/** The outcome of one check. {@code status} is ok, warning, failed, or skipped after an earlier failure. */
public record Finding(
        String name, String status, String detail, @Nullable String fix) {
    static Finding ok(String name, String detail) {
        return new Finding(name, "ok", detail, null);
    }

    static Finding warning(String name, String detail, String fix) {
        return new Finding(name, "warning", detail, fix);
    }

    static Finding failed(String name, String detail, String fix) {
        return new Finding(name, "failed", detail, fix);
    }

    static Finding skipped(String name, String needed) {
        return new Finding(name, "skipped", "needs " + needed, null);
    }

    public boolean hasFailed() {
        return status.equals("failed");
    }
}
