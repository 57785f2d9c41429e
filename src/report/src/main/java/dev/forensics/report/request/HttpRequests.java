package dev.forensics.report.request;

import static dev.forensics.report.request.RequestText.UNFINISHED;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** HTTP/1.0 and 1.1. */
final class HttpRequests implements WireProtocol {
    private static final int MOST_HEADERS = 50;
    private static final Pattern LINE = Pattern.compile("(?:\r?\n)?([A-Z-]{3,20} [^ \r\n]++) HTTP/1\\.[01]\r?\n");
    private static final Pattern CUT_LINE =
            Pattern.compile("((?:GET|HEAD|POST|PUT|DELETE|PATCH|OPTIONS) /[^ \r\n\uffff]*+)(?: [HTP/1.0]*+\r?)?\uffff");
    private static final Pattern CHUNK = Pattern.compile("(\\p{XDigit}{1,8})[^\n]*+\n");
    private static final Pattern ANSWER = Pattern.compile("HTTP/1\\.[01] [2-5]\\d\\d");
    /** A report is often passed on. */
    private static final Pattern SECRET_NAME =
            Pattern.compile("auth|cookie|token|secret|passw|credential|signature|session|jwt|assertion|key");

    @Override
    public String name() {
        return "http";
    }

    @Override
    public int answersIn(String sent) {
        return (int) ANSWER.matcher(sent).results().count();
    }

    @Override
    public Optional<RequestText> requestAt(String input, int start) {
        Matcher line = LINE.matcher(input).region(start, input.length());
        if (!line.lookingAt()) {
            return Optional.of(line.usePattern(CUT_LINE))
                    .filter(Matcher::lookingAt)
                    .map(cut -> new RequestText(UNFINISHED, RequestText.escaped(cut.group(1) + RequestText.UNKNOWN)));
        }
        List<String> lines = new ArrayList<>();
        int headEnd = readLines(input, line.end(), lines);
        Map<String, String> fields = new HashMap<>();
        List<String> headers = new ArrayList<>();
        boolean isSecret = false;
        for (String header : lines) {
            // A line that is indented continues the one before.
            if (isSecret && Character.isWhitespace(header.charAt(0))) {
                continue;
            }
            String[] parts = header.split(":", 2);
            String name = parts[0].toLowerCase(Locale.ROOT);
            fields.putIfAbsent(name, parts.length == 2 ? parts[1].strip() : "");
            isSecret = SECRET_NAME.matcher(name).find();
            headers.add(RequestText.escaped(isSecret ? parts[0] + ": " + RequestText.HIDDEN : header));
        }
        StringBuilder body = new StringBuilder();
        int end = headEnd == UNFINISHED ? UNFINISHED : readBody(input, headEnd, fields, body);
        return Optional.of(new RequestText(
                end,
                RequestText.escaped(line.group(1)),
                headers.stream().limit(MOST_HEADERS).toList(),
                body.isEmpty() ? null : RequestText.quoted(body.toString()),
                RequestText.traceIn(fields.getOrDefault("traceparent", "")).orElse(null)));
    }

    /** Returns the offset after the empty line that ends them. */
    private static int readLines(String input, int start, List<String> lines) {
        for (int at = start, end; (end = input.indexOf('\n', at)) >= 0; at = end + 1) {
            String line = input.substring(at, end > at && input.charAt(end - 1) == '\r' ? end - 1 : end);
            if (line.isEmpty()) {
                return end + 1;
            }
            lines.add(line);
        }
        return UNFINISHED;
    }

    private static int readBody(String input, int start, Map<String, String> fields, StringBuilder body) {
        if (!fields.getOrDefault("transfer-encoding", "")
                .toLowerCase(Locale.ROOT)
                .endsWith("chunked")) {
            String stated = fields.getOrDefault("content-length", "");
            long length = stated.matches("\\d{1,15}") ? Long.parseLong(stated) : 0;
            body.append(RequestText.part(input, start, length));
            return RequestText.endOf(input, start + length);
        }
        Matcher chunk = CHUNK.matcher(input);
        for (long at = start;
                at < input.length() && chunk.region((int) at, input.length()).lookingAt(); ) {
            long length = Long.parseLong(chunk.group(1), 16);
            if (length == 0) {
                return readLines(input, chunk.end(), new ArrayList<>());
            }
            body.append(RequestText.part(input, chunk.end(), length));
            at = chunk.end() + length + "\r\n".length();
        }
        body.append(RequestText.UNKNOWN);
        return UNFINISHED;
    }
}
