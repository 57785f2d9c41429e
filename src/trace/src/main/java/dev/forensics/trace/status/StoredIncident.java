package dev.forensics.trace.status;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * An incident in the daemon's store, as the commands print it: without the owner and the follow-up mark that the daemon
 * keeps. {@code repeats} counts later crashes with the same signature.
 */
public record StoredIncident(
        String id,
        String service,
        @Nullable String path,
        String time,
        String trigger,
        @Nullable String signal,
        @Nullable Integer exitCode,
        int pid,
        long bytes,
        double seconds,
        boolean pinned,
        @Nullable String signature,
        long repeats) {

    public record Listing(List<StoredIncident> incidents) {}

    public String cause() {
        if (signal != null && !signal.isEmpty()) {
            return signal;
        }
        return trigger.equals("exit") ? "exit " + exitCode : trigger;
    }
}
