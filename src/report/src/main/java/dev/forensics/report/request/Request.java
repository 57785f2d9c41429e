package dev.forensics.report.request;

import com.fasterxml.jackson.annotation.JsonInclude;
import dev.forensics.debug.events.DecodedEvent;
import dev.forensics.debug.events.Quoting;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Function;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * What a thread was serving. It is always {@code inferred}: the thread may have finished with its latest input.
 *
 * @param protocol http, resp, postgresql or unknown
 * @param event without a number if the input was observed
 * @param timeNs from the start of the window
 */
public record Request(
        String protocol,
        String summary,
        @Nullable String peer,

        @JsonInclude(value = JsonInclude.Include.CUSTOM, valueFilter = DecodedEvent.Unnumbered.class)
        long event,

        int tid,
        @Nullable Integer fd,
        long timeNs,
        boolean inferred) {
    private static final Pattern SOCKET = Pattern.compile("(tcp|udp|unix|socket)( |$)");
    private static final String OUTGOING = " -> ";

    /** {@code sends} counts what the thread had sent before. */
    public record Received(DecodedEvent call, long sends) {}

    /**
     * From a thread's last inputs, in order. An answer on a connection that the program made counts only if no client's
     * input is left. A request that came in pieces is summarised by its first.
     */
    public static Optional<Request> among(List<Received> inputs, Function<DecodedEvent, Optional<String>> peers) {
        List<Received> all =
                inputs.stream().filter(input -> isFromSocket(input.call)).toList();
        List<Received> fromClients = all.stream()
                .filter(input -> !nameOf(input.call).contains(OUTGOING))
                .toList();
        List<Received> chosen = fromClients.isEmpty() ? all : fromClients;
        if (chosen.isEmpty()) {
            return Optional.empty();
        }
        Received latest = chosen.get(chosen.size() - 1);
        for (int index = chosen.size() - 1; index >= 0 && chosen.get(index).sends == latest.sends; index--) {
            DecodedEvent call = chosen.get(index).call;
            Optional<RequestSummary> summary =
                    RequestSummary.of(Quoting.unquote(dataOf(call)), Objects.requireNonNullElse(call.result(), 0L));
            if (summary.isPresent()
                    && Objects.equals(call.fd(), latest.call.fd())
                    && nameOf(call).equals(nameOf(latest.call))) {
                return Optional.of(of(call, summary.get(), peers));
            }
        }
        return Optional.of(of(latest.call, new RequestSummary("unknown", dataOf(latest.call)), peers));
    }

    private static boolean isFromSocket(DecodedEvent call) {
        return call.data() != null
                && (call.name().startsWith("recv")
                        || SOCKET.matcher(nameOf(call)).lookingAt());
    }

    private static String nameOf(DecodedEvent call) {
        return Objects.requireNonNullElse(call.fdName(), "");
    }

    private static String dataOf(DecodedEvent call) {
        return Objects.requireNonNull(call.data());
    }

    private static Request of(
            DecodedEvent call, RequestSummary summary, Function<DecodedEvent, Optional<String>> peers) {
        return new Request(
                summary.protocol(),
                summary.text(),
                peers.apply(call).orElse(null),
                call.event(),
                call.tid(),
                call.fd(),
                call.timeNs(),
                true);
    }
}
