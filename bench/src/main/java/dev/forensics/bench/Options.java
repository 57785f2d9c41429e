package dev.forensics.bench;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The command line, which bench/run describes.
 *
 * @param minutes zero: each row takes its usual time
 */
record Options(
        List<String> names,
        double minutes,
        boolean replays,
        boolean hasBaselines,
        @Nullable Path keep) {
    static Options parse(String... arguments) {
        List<String> names = new ArrayList<>();
        double minutes = 0;
        boolean replays = true;
        boolean hasBaselines = false;
        Path keep = null;
        for (Iterator<String> rest = List.of(arguments).iterator(); rest.hasNext(); ) {
            String word = rest.next();
            switch (word) {
                case "--no-replay" -> replays = false;
                case "--baselines" -> hasBaselines = true;
                case "--keep" -> keep = Path.of(valueOf(word, rest, ".+", "a folder"));
                case "--minutes" ->
                    minutes = Double.parseDouble(
                            valueOf(word, rest, "(?=.*[1-9])\\d{1,4}(\\.\\d+)?", "a number above 0"));
                default -> names.add(word);
            }
        }
        return new Options(names, minutes, replays, hasBaselines, keep);
    }

    private static String valueOf(String option, Iterator<String> rest, String pattern, String kind) {
        String value = rest.hasNext() ? rest.next() : "";
        if (!value.matches(pattern)) {
            throw new IllegalArgumentException(option + " takes " + kind);
        }
        return value;
    }

    /** The rows whose length can be chosen share what the others leave, in their usual proportions. */
    double secondsFor(Benchmark benchmark, List<Benchmark> all) {
        if (minutes == 0 || benchmark.hasFixedLength()) {
            return benchmark.usualSeconds();
        }
        return benchmark.usualSeconds()
                * Math.max(0, 60 * minutes - usualSeconds(all, true))
                / usualSeconds(all, false);
    }

    private static double usualSeconds(List<Benchmark> all, boolean isFixed) {
        return all.stream()
                .filter(one -> one.hasFixedLength() == isFixed)
                .mapToDouble(Benchmark::usualSeconds)
                .sum();
    }
}
