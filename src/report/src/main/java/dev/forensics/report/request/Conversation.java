package dev.forensics.report.request;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.NavigableMap;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Divides the last input of one connection into requests, and tells which of them was being served. */
final class Conversation {
    private static final int LONGEST_INPUT = 32 << 20;
    private static final Pattern TLS_RECORD = Pattern.compile("[\\x16\\x17]\\x03[\\x01-\\x04]");
    private static final List<Supplier<WireProtocol>> PROTOCOLS =
            List.of(HttpRequests::new, RespRequests::new, PostgresRequests::new);

    /**
     * The likeliest request.
     *
     * @param first the transfer in which it began
     * @param others that came with it, and may have been the one
     */
    record Served(String protocol, RequestText text, Transfer first, List<RequestText> others) {}

    private record Placed(int start, RequestText text) {}

    private final String input;
    private final boolean isEncrypted;
    private final NavigableMap<Integer, Transfer> reads = new TreeMap<>();
    private final List<Transfer> lastSends = new ArrayList<>();
    /** Where the input begins that came after the last answer before it. */
    private int batchStart;

    /** There must be some input among them. */
    Conversation(List<Transfer> transfers) {
        StringBuilder text = new StringBuilder();
        for (Transfer transfer : transfers) {
            if (transfer.isSent()) {
                lastSends.add(transfer);
                continue;
            }
            batchStart = lastSends.isEmpty() ? batchStart : text.length();
            lastSends.clear();
            reads.put(text.length(), transfer);
            long missing = Math.min(transfer.length() - transfer.start().length(), LONGEST_INPUT - text.length());
            text.append(transfer.start())
                    .append(String.valueOf(RequestText.UNKNOWN).repeat((int) Math.max(0, missing)));
        }
        input = text.toString();
        isEncrypted = transfers.stream()
                .anyMatch(transfer -> TLS_RECORD.matcher(transfer.start()).lookingAt());
    }

    boolean isEncrypted() {
        return isEncrypted;
    }

    /** {@code evidence} is what the failure itself says, such as its message and its variables. */
    Optional<Served> served(String evidence) {
        if (isEncrypted) {
            // Cipher text is random, so now and then it would pass for a request.
            return Optional.empty();
        }
        // The known part may begin inside a request. One that reaches into the last input is the surest start.
        for (int start : reads.keySet()) {
            for (Supplier<WireProtocol> each : PROTOCOLS) {
                WireProtocol protocol = each.get();
                List<Placed> requests = requestsFrom(start, protocol);
                if (!requests.isEmpty()) {
                    return Optional.of(choose(protocol, requests, evidence));
                }
            }
        }
        return Optional.empty();
    }

    /** Those that end in the last batch. None unless they reach the last read, or the start of one that is too short to tell. */
    private List<Placed> requestsFrom(int first, WireProtocol protocol) {
        List<Placed> requests = new ArrayList<>();
        int at = first;
        for (Optional<RequestText> next; at < input.length() && (next = protocol.requestAt(input, at)).isPresent(); ) {
            requests.add(new Placed(at, next.get()));
            at = next.get().end();
        }
        boolean isLost = at == RequestText.UNFINISHED && hasUnknownFraming(requests.get(requests.size() - 1));
        return isLost || (at <= reads.lastKey() && input.length() - at > Long.BYTES)
                ? List.of()
                : requests.stream()
                        .filter(request -> request.text.end() > batchStart)
                        .toList();
    }

    /** A request whose end was not kept may have been answered long ago. */
    private boolean hasUnknownFraming(Placed unfinished) {
        int unknown = input.indexOf(RequestText.UNKNOWN, unfinished.start);
        return unknown >= 0 && unknown < batchStart;
    }

    private Served choose(WireProtocol protocol, List<Placed> batch, String evidence) {
        int answered = lastSends.stream()
                .mapToInt(sent -> protocol.answersIn(sent.start()))
                .sum();
        List<Placed> open = batch.subList(Math.min(answered, batch.size() - 1), batch.size());
        Set<String> said = wordsOf(evidence).collect(Collectors.toSet());
        Placed chosen = open.stream()
                .min(Comparator.comparingLong(request ->
                        -contentOf(request.text).filter(said::contains).count()))
                .orElseThrow();
        return new Served(
                protocol.name(),
                chosen.text,
                Objects.requireNonNull(reads.floorEntry(chosen.start)).getValue(),
                open.stream()
                        .filter(other -> other.start != chosen.start)
                        .map(Placed::text)
                        .toList());
    }

    private static Stream<String> contentOf(RequestText request) {
        return wordsOf(request.summary() + " " + Objects.toString(request.body(), ""))
                .distinct();
    }

    private static Stream<String> wordsOf(String text) {
        return Stream.of(text.split("\\W+")).filter(word -> !word.isEmpty());
    }
}
