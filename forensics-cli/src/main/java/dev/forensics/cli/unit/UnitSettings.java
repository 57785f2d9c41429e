package dev.forensics.cli.unit;

import dev.forensics.cli.output.Words;
import dev.forensics.linux.ForensicsException;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;

/** The assignments in a unit's files. They hold one byte a character, so that a command is copied exactly. */
final class UnitSettings {
    private static final Set<String> FALSE = Set.of("0", "no", "n", "false", "f", "off");

    private final Map<String, List<String>> values = new HashMap<>();

    UnitSettings(List<Path> files) {
        files.forEach(this::read);
    }

    private void read(Path file) {
        String section = "";
        for (String line : joinedLines(file)) {
            int equals = line.indexOf('=');
            if (line.startsWith("[") && line.endsWith("]")) {
                section = line.substring(1, line.length() - 1);
            } else if (equals > 0) {
                String key = section + "." + line.substring(0, equals).trim();
                String value = line.substring(equals + 1).trim();
                List<String> list = values.computeIfAbsent(key, unused -> new ArrayList<>());
                if (value.isEmpty()) {
                    list.clear();
                } else {
                    list.add(value);
                }
            }
        }
    }

    /** A backslash at the end continues a line, also past comments. */
    private static List<String> joinedLines(Path file) {
        List<String> joined = new ArrayList<>();
        StringBuilder pending = new StringBuilder();
        for (String line : text(file).lines().toList()) {
            if (line.trim().startsWith("#") || line.trim().startsWith(";")) {
                continue;
            }
            int backslashes = line.length() - line.replaceFirst("\\\\+\\z", "").length();
            if (backslashes % 2 == 1) {
                pending.append(line, 0, line.length() - 1).append(' ');
            } else {
                joined.add(pending.append(line).toString().trim());
                pending.setLength(0);
            }
        }
        joined.add(pending.toString().trim());
        return joined;
    }

    private static String text(Path file) {
        try {
            String text = Files.readString(file, StandardCharsets.ISO_8859_1);
            String byteOrderMark = asBytes("\ufeff");
            return text.startsWith(byteOrderMark) ? text.substring(byteOrderMark.length()) : text;
        } catch (IOException e) {
            throw new ForensicsException("cannot read " + file + ": " + Words.reason(e), e);
        }
    }

    static String asBytes(String text) {
        return new String(text.getBytes(StandardCharsets.UTF_8), StandardCharsets.ISO_8859_1);
    }

    /** Whether there is any assignment, even an empty one. A key is written as in "Service.ExecStart". */
    boolean mentions(String key) {
        return values.containsKey(key);
    }

    /** Those since the last empty one. */
    List<String> all(String key) {
        return values.getOrDefault(key, List.of());
    }

    String last(String key) {
        List<String> all = all(key);
        return all.isEmpty() ? "" : all.get(all.size() - 1);
    }

    boolean isOff(String key) {
        return FALSE.contains(last(key).toLowerCase(Locale.ROOT));
    }

    /** Set, to anything but a no. */
    boolean isOn(String key) {
        return !last(key).isEmpty() && !isOff(key);
    }

    /** Splits a value where systemd would, and leaves quotes and escapes as they are. */
    static List<String> words(String value) {
        List<String> words = new ArrayList<>();
        StringBuilder word = new StringBuilder();
        char quote = 0;
        boolean isEscaped = false;
        for (int at = 0; at < value.length(); at++) {
            char next = value.charAt(at);
            if (!isEscaped && quote == 0 && (next == ' ' || next == '\t')) {
                words.add(word.toString());
                word.setLength(0);
                continue;
            }
            if (!isEscaped && (next == '"' || next == '\'') && (quote == 0 || quote == next)) {
                quote = quote == 0 ? next : 0;
            }
            isEscaped = !isEscaped && next == '\\';
            word.append(next);
        }
        if (quote != 0) {
            throw new ForensicsException("a quote is not closed in " + value);
        }
        words.add(word.toString());
        words.removeIf(String::isEmpty);
        return words;
    }
}
