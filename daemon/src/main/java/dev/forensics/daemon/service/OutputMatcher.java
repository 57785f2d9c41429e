package dev.forensics.daemon.service;

import com.google.re2j.Matcher;
import dev.forensics.daemon.config.OutputPattern;
import dev.forensics.record.api.OutputPiece;
import dev.forensics.record.crash.Traceback;
import dev.forensics.trace.manifest.Manifest.Trigger;
import dev.forensics.trace.manifest.OutputMatch;
import java.io.ByteArrayOutputStream;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.Comparator;
import java.util.HashMap;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Objects;
import java.util.TreeMap;
import java.util.function.BinaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * Searches each process's standard output and error for patterns, however the text was divided into writes. It takes
 * whole lines, so that {@code $} means the end of one, and an unfinished line once that has stopped growing.
 */
final class OutputMatcher {
    static final Duration LINE_PATIENCE = Duration.ofMillis(200);

    /** How far back a match may begin. */
    private static final int OVERLAP = 4096;

    private static final int BATCH = 32 * 1024;
    private static final int LONGEST_TEXT = 32 * 1024;
    private static final int LONGEST_LEAD_IN = 500;
    private static final int MOST_KINDS = 100;
    private static final int MOST_STREAMS = 512;

    private record Key(long process, int stream) {}

    /** Its text grows until the next match in its stream. */
    private record Match(long number, OutputPattern pattern, OutputPiece write, StringBuilder text) {
        OutputMatch describe() {
            String all = text.toString();
            List<String> places = Traceback.lastIn(all).map(Traceback::places).orElse(List.of());
            return new OutputMatch(pattern.toString(), all, write.tid(), write.stream(), write.timeNs(), places);
        }
    }

    private final List<OutputPattern> patterns;
    /** The one that has been silent the longest comes first. */
    private final Map<Key, Lines> streams = new LinkedHashMap<>(MOST_STREAMS, 1, true);

    private final Map<List<Object>, Match> firstOfKind = new HashMap<>();
    private long matchCount;

    OutputMatcher(List<OutputPattern> patterns) {
        this.patterns = patterns;
    }

    void add(OutputPiece piece, long nowNs) {
        streams.computeIfAbsent(new Key(piece.process(), piece.stream()), key -> new Lines(piece))
                .add(piece, nowNs);
        if (streams.size() > MOST_STREAMS) {
            Iterator<Lines> oldest = streams.values().iterator();
            Lines dropped = oldest.next();
            dropped.search(true);
            dropped.endLatest();
            oldest.remove();
        }
    }

    /** Returns whether an unfinished line is left for later. */
    boolean search(long nowNs) {
        streams.values().forEach(lines -> lines.search(nowNs - lines.grewNs >= LINE_PATIENCE.toNanos()));
        return streams.values().stream().anyMatch(lines -> !lines.isRestSearched);
    }

    boolean hasMatches() {
        return matchCount > 0;
    }

    /** The first of each kind since the last call, in order. */
    List<Trigger> takeMatches() {
        streams.values().forEach(Lines::endLatest);
        List<Trigger> triggers = firstOfKind.values().stream()
                .sorted(Comparator.comparingLong(Match::number))
                .map(match -> new Trigger(Trigger.OUTPUT, match.write.process(), match.describe()))
                .toList();
        firstOfKind.clear();
        matchCount = 0;
        return triggers;
    }

    /** One stream of one process. */
    private final class Lines {
        /** Whole lines. Those before {@code searched} had no match, and are kept for one that goes on after them. */
        private final StringBuilder text = new StringBuilder();
        /** The write that began each line, by its index in the text. */
        private final NavigableMap<Integer, OutputPiece> writes = new TreeMap<>();

        private final ByteArrayOutputStream rest = new ByteArrayOutputStream();
        private OutputPiece restWrite;
        private boolean isRestSearched = true;
        private int searched;
        private long grewNs;
        private @Nullable Match latest;

        Lines(OutputPiece first) {
            restWrite = first;
        }

        void add(OutputPiece piece, long nowNs) {
            byte[] bytes = piece.text();
            for (int start = 0, end; start < bytes.length; start = end) {
                end = start + 1;
                while (end < bytes.length && bytes[end - 1] != '\n') {
                    end++;
                }
                restWrite = rest.size() == 0 ? piece : restWrite;
                rest.write(bytes, start, end - start);
                if (bytes[end - 1] == '\n') {
                    moveRestToText();
                }
            }
            grewNs = nowNs;
            isRestSearched = rest.size() == 0;
            if (text.length() + rest.size() > BATCH || rest.size() > BATCH / 2) {
                search(rest.size() > BATCH / 2);
            }
            if (rest.size() > BATCH / 2) {
                byte[] line = rest.toByteArray();
                rest.reset();
                rest.write(line, line.length - OVERLAP, OVERLAP);
                restWrite = piece;
            }
        }

        private void moveRestToText() {
            if (writes.isEmpty() || !writes.lastEntry().getValue().equals(restWrite)) {
                writes.put(text.length(), restWrite);
            }
            // A terminal's line ends would keep $ from matching.
            text.append(rest.toString(StandardCharsets.UTF_8).replace("\r\n", "\n"));
            rest.reset();
        }

        void search(boolean includesRest) {
            if (searched < text.length()) {
                settle(find(text.toString()));
            }
            if (includesRest && !isRestSearched) {
                isRestSearched = true;
                NavigableMap<Integer, Found> found = find(text + rest.toString(StandardCharsets.UTF_8));
                if (!found.isEmpty()) {
                    moveRestToText();
                    settle(found);
                }
            }
        }

        /** By where the text of each begins. A line has at most one. */
        private NavigableMap<Integer, Found> find(String all) {
            NavigableMap<Integer, Found> found = new TreeMap<>();
            for (OutputPattern pattern : patterns) {
                Matcher matcher = pattern.compiled().matcher(all);
                for (int from = 0; from < all.length() && matcher.find(from); ) {
                    int lineStart = all.lastIndexOf('\n', matcher.start() - 1) + 1;
                    int lineEnd = all.indexOf('\n', Math.max(matcher.start(), matcher.end() - 1));
                    from = lineEnd < 0 ? all.length() : lineEnd + 1;
                    found.putIfAbsent(
                            lineStart,
                            new Found(pattern, Math.max(lineStart, matcher.start() - LONGEST_LEAD_IN), from));
                }
            }
            return found;
        }

        /** Gives the new text to the matches that it follows, and forgets what no later match can need. */
        private void settle(NavigableMap<Integer, Found> found) {
            int given = searched;
            int kept = Math.max(0, text.length() - OVERLAP);
            kept = kept == 0 ? 0 : text.indexOf("\n", kept - 1) + 1;
            for (Found each : found.values()) {
                extendLatest(given, each.start);
                given = each.start;
                kept = Math.max(kept, each.end);
                endLatest();
                latest = new Match(matchCount++, each.pattern, writeAt(each.start), new StringBuilder());
            }
            extendLatest(given, text.length());
            dropTextBefore(kept);
        }

        void endLatest() {
            if (latest != null && firstOfKind.size() < MOST_KINDS) {
                OutputMatch found = latest.describe();
                firstOfKind.merge(
                        List.of(found.pattern(), found.site()),
                        latest,
                        BinaryOperator.minBy(Comparator.comparingLong(Match::number)));
            }
            latest = null;
        }

        private OutputPiece writeAt(int index) {
            return Objects.requireNonNull(writes.floorEntry(index)).getValue();
        }

        private void extendLatest(int from, int to) {
            if (latest != null && from < to) {
                latest.text.append(text, from, Math.min(to, from + LONGEST_TEXT - latest.text.length()));
            }
        }

        private void dropTextBefore(int index) {
            Map<Integer, OutputPiece> moved = new TreeMap<>();
            if (index < text.length()) {
                moved.put(0, writeAt(index));
                writes.tailMap(index).forEach((start, write) -> moved.put(start - index, write));
            }
            writes.clear();
            writes.putAll(moved);
            searched = text.delete(0, index).length();
        }
    }

    /** From where the match's text begins to the end of its last line. */
    private record Found(OutputPattern pattern, int start, int end) {}
}
