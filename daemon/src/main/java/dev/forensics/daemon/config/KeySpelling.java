package dev.forensics.daemon.config;

import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.stream.IntStream;

/** Finds the key that was probably meant. */
final class KeySpelling {
    private KeySpelling() {}

    static Optional<String> nearest(String written, List<String> known) {
        String word = written.toLowerCase(Locale.ROOT).replace('_', '-');
        return known.stream()
                .filter(key -> distance(word, key) <= Math.max(2, key.length() / 3)
                        || word.startsWith(key)
                        || (word.length() > 2 && key.contains(word)))
                .min(Comparator.comparingInt(key -> distance(word, key)));
    }

    /** Levenshtein's, a row at a time. */
    private static int distance(String from, String to) {
        int[] row = IntStream.rangeClosed(0, to.length()).toArray();
        for (int i = 0; i < from.length(); i++) {
            int diagonal = row[0]++;
            for (int j = 0; j < to.length(); j++) {
                int replaced = diagonal + (from.charAt(i) == to.charAt(j) ? 0 : 1);
                diagonal = row[j + 1];
                row[j + 1] = Math.min(replaced, Math.min(row[j], diagonal) + 1);
            }
        }
        return row[to.length()];
    }
}
