package dev.forensics.daemon.container;

import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The annotations by which a container asks to be recorded. */
public final class OptInKeys {
    public static final String RECORD = "forensics.dev/record";
    public static final String WINDOW = "forensics.dev/window";
    public static final String MODE = "forensics.dev/mode";

    private static final int LONGEST_VALUE = 512;

    private OptInKeys() {}

    /** A pod may have 256 KiB of annotations, which the daemon must not keep for each container. */
    static Map<String, String> among(Map<String, String> annotations) {
        return Stream.of(RECORD, WINDOW, MODE)
                .filter(annotations::containsKey)
                .collect(Collectors.toMap(key -> key, key -> cut(annotations.getOrDefault(key, ""))));
    }

    private static String cut(String value) {
        return value.substring(0, Math.min(value.length(), LONGEST_VALUE));
    }
}
