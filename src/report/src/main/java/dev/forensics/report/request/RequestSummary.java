package dev.forensics.report.request;

import dev.forensics.debug.events.Quoting;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** One line of printable ASCII about a request. Bytes are handled as text with one character for each. */
record RequestSummary(String protocol, String text) {
    private static final String CUT = "...";
    private static final Pattern HTTP_LINE = Pattern.compile("([A-Z-]{3,20} [^ \r\n]+) HTTP/1\\.[01]\r?\n");
    private static final Pattern HTTP_START =
            Pattern.compile("((?:GET|HEAD|POST|PUT|DELETE|PATCH|OPTIONS) /[^ \r\n]*)(?: [HTP/1.0]*\r?)?");
    private static final Pattern RESP_ARRAY = Pattern.compile("\\*([1-9]\\d{0,6})\r\n(?=\\$\\d)");
    private static final Pattern RESP_STRING = Pattern.compile("\\$(\\d{1,9})\r\n");
    private static final Pattern PLAIN_WORD = Pattern.compile("[!#-\\[\\]-~]+");
    private static final int POSTGRESQL_HEADER_BYTES = 5;
    private static final int POSTGRESQL_STARTUP_BYTES = 8;
    private static final int POSTGRESQL_MAJOR_VERSION = 3;
    private static final int LONGEST_POSTGRESQL_MESSAGE = 1 << 24;

    /** Empty unless the input begins a request of a known protocol. It had {@code length} bytes, and these came first. */
    static Optional<RequestSummary> of(byte[] start, long length) {
        String input = new String(start, StandardCharsets.ISO_8859_1);
        return http(input, start.length < length)
                .or(() -> resp(input, length))
                .or(() -> postgresql(input).map(text -> new RequestSummary("postgresql", text)));
    }

    private static Optional<RequestSummary> http(String input, boolean isCut) {
        Matcher line = HTTP_LINE.matcher(input);
        Matcher start = HTTP_START.matcher(input);
        if (line.lookingAt()) {
            return Optional.of(new RequestSummary("http", escaped(line.group(1))));
        }
        return isCut && start.matches()
                ? Optional.of(new RequestSummary("http", escaped(start.group(1)) + CUT))
                : Optional.empty();
    }

    private static Optional<RequestSummary> resp(String input, long length) {
        Matcher array = RESP_ARRAY.matcher(input);
        if (!array.lookingAt()) {
            return Optional.empty();
        }
        int count = Integer.parseInt(array.group(1));
        List<String> words = new ArrayList<>();
        Matcher string = RESP_STRING.matcher(input);
        int at = array.end();
        while (words.size() < count
                && at < input.length()
                && string.region(at, input.length()).lookingAt()) {
            int end = string.end() + Integer.parseInt(string.group(1));
            String word = input.substring(string.end(), Math.min(end, input.length()));
            words.add((PLAIN_WORD.matcher(word).matches() ? word : '"' + escaped(word) + '"')
                    + (end > input.length() ? CUT : ""));
            at = end + 2;
        }
        String rest = words.size() < count ? " " + CUT : at < length ? " (and more in the same input)" : "";
        return words.isEmpty()
                ? Optional.empty()
                : Optional.of(new RequestSummary("resp", String.join(" ", words) + rest));
    }

    private static Optional<String> postgresql(String input) {
        if (input.length() <= POSTGRESQL_HEADER_BYTES) {
            return Optional.empty();
        }
        ByteBuffer bytes = ByteBuffer.wrap(input.getBytes(StandardCharsets.ISO_8859_1));
        if (input.length() > POSTGRESQL_STARTUP_BYTES
                && bytes.getShort(0) == 0
                && bytes.getShort(Integer.BYTES) == POSTGRESQL_MAJOR_VERSION
                && bytes.getInt(0) >= input.length()
                && input.contains("user\0")) {
            String[] words = input.substring(POSTGRESQL_STARTUP_BYTES).split("\0", -1);
            StringBuilder text = new StringBuilder("startup");
            for (int index = 0; index + 1 < words.length && !words[index].isEmpty(); index += 2) {
                text.append(' ').append(escaped(words[index] + "=" + words[index + 1]));
            }
            return Optional.of(text.toString());
        }
        // The length counts itself, and not the letter before it.
        int length = bytes.getInt(1);
        if (length < POSTGRESQL_HEADER_BYTES || length >= LONGEST_POSTGRESQL_MESSAGE) {
            return Optional.empty();
        }
        boolean isWhole = length < input.length();
        String[] fields = input.substring(POSTGRESQL_HEADER_BYTES, isWhole ? length + 1 : input.length())
                .split("\0", -1);
        return switch (input.charAt(0)) {
            case 'Q' -> fields.length == (isWhole ? 2 : 1) ? statement(fields, 0, isWhole) : Optional.empty();
            case 'P' -> statement(fields, 1, isWhole);
            case 'B' ->
                fields.length > 2
                        ? Optional.of("bind the prepared statement \"" + escaped(fields[1]) + '"')
                        : Optional.empty();
            default -> Optional.empty();
        };
    }

    /** Each field ends with a zero, which leaves one more after it. */
    private static Optional<String> statement(String[] fields, int index, boolean isWhole) {
        boolean isEnded = fields.length > index + 1;
        return fields.length > index && (isEnded || !isWhole) && !fields[index].isBlank()
                ? Optional.of(
                        escaped(fields[index].strip().replaceAll("\\s+", " ")).replace("\\\"", "\"")
                                + (isEnded ? "" : CUT))
                : Optional.empty();
    }

    private static String escaped(String text) {
        String quoted = Quoting.quote(text.getBytes(StandardCharsets.ISO_8859_1), false);
        return quoted.substring(1, quoted.length() - 1);
    }
}
