package dev.forensics.linux.log;

import dev.forensics.linux.ForensicsException;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * Gives each internal error its stack trace once, and a count from then on. Two errors are the same if their classes and
 * stacks are: messages differ in pids and addresses. Bad input and a failing disk are not internal, and get no trace.
 */
final class DistinctErrors {
    private static final int MOST_KINDS = 256;
    private static final int MOST_CAUSES = 8;
    private static final int MOST_FRAMES = 64;

    private record Seen(int number, long times) {}

    private final Map<List<String>, Seen> seen = new HashMap<>();
    private long total;

    synchronized long total() {
        return total;
    }

    /** {@code text} is expected to name the failure's reason already. */
    synchronized List<String> describe(String text, Throwable failure) {
        List<Throwable> chain = chainOf(failure);
        if (chain.stream().anyMatch(cause -> cause instanceof ForensicsException || cause instanceof IOException)) {
            return List.of(text);
        }
        total++;
        List<String> kind = trace(chain, false);
        Seen before = seen.get(kind);
        if (before == null && seen.size() == MOST_KINDS) {
            return List.of(text + " (internal error)");
        }
        Seen now = before == null ? new Seen(seen.size() + 1, 1) : new Seen(before.number(), before.times() + 1);
        seen.put(kind, now);
        if (before != null) {
            return List.of(text + " (internal error " + now.number() + ", seen " + now.times() + " times)");
        }
        List<String> lines = new ArrayList<>(List.of(text + " (internal error " + now.number() + ")"));
        lines.addAll(trace(chain, true));
        return lines;
    }

    private static List<Throwable> chainOf(Throwable failure) {
        List<Throwable> chain = new ArrayList<>();
        for (Throwable cause = failure; cause != null && chain.size() < MOST_CAUSES; cause = cause.getCause()) {
            chain.add(cause);
        }
        return chain;
    }

    /** Not {@code printStackTrace}, in whose output a message's line ends could not be told from the trace's own. */
    private static List<String> trace(List<Throwable> chain, boolean hasMessages) {
        List<String> lines = new ArrayList<>();
        for (Throwable cause : chain) {
            lines.add((lines.isEmpty() ? "  " : "  caused by ")
                    + (hasMessages ? cause.toString() : cause.getClass().getName()));
            StackTraceElement[] frames = cause.getStackTrace();
            for (int i = 0; i < Math.min(frames.length, MOST_FRAMES); i++) {
                lines.add("    at " + frames[i]);
            }
        }
        return lines;
    }
}
