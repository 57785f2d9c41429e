package dev.forensics.report.request;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;

/**
 * PostgreSQL's protocol. A message is a letter, a length that counts itself, and fields. A request is a query, or the
 * messages up to the next Execute or Sync.
 */
final class PostgresRequests implements WireProtocol {
    private static final int HEADER_BYTES = 5;
    private static final int STARTUP_BYTES = 8;
    private static final int MAJOR_VERSION = 3;
    private static final int SPECIAL_VERSION = 1234;
    private static final int LONGEST_MESSAGE = 1 << 24;
    private static final int MOST_PARAMETERS = 32;
    private static final String FROM_CLIENTS = "QPBDESHCFXpdcf";

    // A letter and a small length also begin other binary input, so the fields must look right too.
    private static final String NAME = "[ -~]{0,63}+\\x00";
    private static final String SQL = "([\\s -~]{6}[^\\x00]*+|[\\s -~]++(\uffff++|(?=\\x00)))";
    private static final Pattern QUERY = Pattern.compile(SQL + "(\\x00|(?<=\uffff))");
    private static final Pattern PARSE = Pattern.compile(NAME + SQL);
    private static final Pattern BIND = Pattern.compile(NAME + NAME);

    /** Their SQL, by name. */
    private final Map<String, String> statements = new HashMap<>();

    private boolean hasStartup;

    @Override
    public String name() {
        return "postgresql";
    }

    /** Negative if the input does not have it. */
    private static long number(String input, long start, int bytes) {
        long value = 0;
        for (long at = start; at < start + bytes; at++) {
            if (at >= input.length() || input.charAt((int) at) == RequestText.UNKNOWN) {
                return -1;
            }
            value = value << Byte.SIZE | input.charAt((int) at);
        }
        return value;
    }

    @Override
    public Optional<RequestText> requestAt(String input, int start) {
        if (number(input, start, 2) == 0) {
            Optional<RequestText> startup = startup(input, start);
            hasStartup |= startup.isPresent();
            return startup;
        }
        String summary = null;
        long at = start;
        for (boolean isRun = false; at < input.length(); ) {
            char kind = input.charAt((int) at);
            long length = number(input, at + 1, Integer.BYTES);
            if (FROM_CLIENTS.indexOf(kind) < 0
                    || length < Integer.BYTES
                    || length >= LONGEST_MESSAGE
                    || (isRun && "SHdcf".indexOf(kind) < 0)) {
                break;
            }
            String fields = RequestText.part(input, (int) at + HEADER_BYTES, length - Integer.BYTES);
            // Credentials have no form to check, but the client sends nothing more until they are answered.
            boolean isLogin = kind == 'p' && (hasStartup || at + 1 + length == input.length());
            summary = isLogin ? "authenticate" : describe(kind, fields).orElse(summary);
            isRun |= "QESp".indexOf(kind) >= 0;
            at += 1 + length;
        }
        return summary == null
                ? Optional.empty()
                : Optional.of(new RequestText(
                        RequestText.endOf(input, at),
                        summary,
                        List.of(),
                        null,
                        summary.contains("traceparent")
                                ? RequestText.traceIn(summary).orElse(null)
                                : null));
    }

    private static Optional<RequestText> startup(String input, int start) {
        long length = number(input, start, Integer.BYTES);
        long version = number(input, start + Integer.BYTES, 2);
        if (version == SPECIAL_VERSION && length == STARTUP_BYTES) {
            return Optional.of(new RequestText(RequestText.endOf(input, start + length), "ask for encryption"));
        }
        String fields = RequestText.part(input, start + STARTUP_BYTES, Math.max(0, length - STARTUP_BYTES));
        if (version != MAJOR_VERSION || !fields.contains("user\0")) {
            return Optional.empty();
        }
        String[] words = fields.split("\0", -1);
        StringBuilder text = new StringBuilder("startup");
        for (int index = 0; index + 1 < words.length && !words[index].isEmpty(); index += 2) {
            text.append(' ').append(words[index]).append('=').append(words[index + 1]);
        }
        return Optional.of(
                new RequestText(RequestText.endOf(input, start + length), RequestText.escaped(text.toString())));
    }

    private Optional<String> describe(char kind, String content) {
        String[] fields = content.split("\0", 3);
        if (kind == 'Q' && QUERY.matcher(content).matches() && !fields[0].isBlank()) {
            return Optional.of(statement(fields[0]));
        } else if (kind == 'P' && PARSE.matcher(content).lookingAt() && !fields[1].isBlank()) {
            statements.put(fields[0], statement(fields[1]));
            return Optional.of(statement(fields[1]));
        } else if (kind == 'B' && BIND.matcher(content).lookingAt()) {
            return Optional.of(
                    statements.getOrDefault(fields[1], "bind the prepared statement " + RequestText.quoted(fields[1]))
                            + parameters(fields[2]));
        }
        return Optional.empty();
    }

    private static String statement(String sql) {
        return RequestText.escaped(sql.strip().replaceAll("\\s+", " ")).replace("\\\"", "\"");
    }

    /** After a Bind's names come a list of formats, and a list of values with their lengths. */
    private static String parameters(String lists) {
        long at = 2 + 2 * Math.max(0, number(lists, 0, 2));
        long count = number(lists, at, 2);
        at += 2;
        List<String> values = new ArrayList<>();
        for (long length;
                values.size() < Math.min(count, MOST_PARAMETERS)
                        && (length = number(lists, at, Integer.BYTES)) >= 0; ) {
            boolean isNull = (int) length < 0;
            at += Integer.BYTES;
            values.add("$" + (values.size() + 1) + "="
                    + (isNull ? "NULL" : RequestText.quoted(RequestText.part(lists, (int) at, length))));
            at += isNull ? 0 : length;
        }
        return values.isEmpty()
                ? ""
                : " with " + String.join(", ", values) + (values.size() < count ? ", " + RequestText.CUT : "");
    }
}
