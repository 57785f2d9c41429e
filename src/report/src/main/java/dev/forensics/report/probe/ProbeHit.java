package dev.forensics.report.probe;

import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * One arrival at a probe. The names are those of its JSON.
 *
 * @param timeNs from the start of the window, as of the group's last event
 * @param event the number of the process's last event before it
 * @param values by expression, in the order asked
 * @param location such as {@code expire (server.c:63)}
 */
public record ProbeHit(
        long timeNs,
        int pid,
        int tid,
        long event,
        String language,
        @Nullable String function,
        @Nullable String file,
        @Nullable Integer line,
        Map<String, String> values,
        String location) {}
