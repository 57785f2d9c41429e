package dev.forensics.daemon.incident;

import dev.forensics.daemon.config.IncidentPolicy;
import dev.forensics.trace.manifest.Manifest.Trigger;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Counts the crashes of the last period. It remembers those that retention has deleted, or a loop would never slow down. */
final class RateLimit {
    private static final Duration QUIET_AFTER_REFUSAL = Duration.ofMinutes(1);

    private record Crash(String source, String signature, Instant time) {}

    private final List<Crash> sealed = new ArrayList<>();
    private final List<Crash> refused = new ArrayList<>();
    private final Map<String, Instant> lastCrashes = new HashMap<>();

    /** Matches of the output are counted by themselves, so that a noisy log leaves room for a crash. */
    static String account(String source, String trigger) {
        return trigger.equals(Trigger.OUTPUT) ? source + "/" + trigger : source;
    }

    /** Notes a crash, and says whether its service had another within the period. */
    boolean noteCrash(String source, Instant time, IncidentPolicy policy) {
        Instant since = time.minus(policy.ratePeriod());
        lastCrashes.values().removeIf(last -> !last.isAfter(since));
        sealed.removeIf(crash -> !crash.time.isAfter(since));
        return lastCrashes.put(source, time) != null;
    }

    /** Counts the crash as sealed, if the limits allow that. */
    boolean tryTake(String source, String signature, Instant time, IncidentPolicy policy) {
        List<Crash> own =
                sealed.stream().filter(crash -> crash.source.equals(source)).toList();
        return own.size() < policy.maxPerService()
                && own.stream()
                                .filter(crash -> crash.signature.equals(signature))
                                .count()
                        < policy.maxPerSignature()
                && sealed.add(new Crash(source, signature, time));
    }

    /** A steady log matches each second. Of its refusals, one a minute is worth a warning and a write. */
    boolean isNewRefusal(String source, String signature, Instant time) {
        refused.removeIf(match -> !match.time.isAfter(time.minus(QUIET_AFTER_REFUSAL)));
        return refused.stream().noneMatch(match -> match.source.equals(source) && match.signature.equals(signature))
                && refused.add(new Crash(source, signature, time));
    }

    /** For a crash that could not be written, or whose incident a person has deleted. */
    void giveBack(String source, String signature) {
        sealed.stream()
                .filter(crash -> crash.source.equals(source) && crash.signature.equals(signature))
                .findFirst()
                .ifPresent(sealed::remove);
    }
}
