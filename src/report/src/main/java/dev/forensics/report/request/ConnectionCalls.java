package dev.forensics.report.request;

import dev.forensics.debug.events.DecodedEvent;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Chooses the connection that failing code was serving, and the calls on it. */
final class ConnectionCalls {
    private static final int MOST_CALLS = 1000;
    private static final Pattern SOCKET = Pattern.compile("(tcp|udp|unix|socket)( |$)");
    private static final Pattern RENAMING = Pattern.compile("close|accept4?|socket");
    private static final String OUTGOING = " -> ";

    private ConnectionCalls() {}

    /**
     * A goroutine or a callback shares its thread with others, so only a descriptor that its runtime names counts. An answer
     * on a connection that the program made counts only if none of the thread's inputs is a client's.
     */
    static Optional<DecodedEvent> lastInput(
            List<DecodedEvent> calls, List<DecodedEvent> ofThread, @Nullable Integer descriptor) {
        if (descriptor != null) {
            return last(calls.stream()
                    .filter(call -> descriptor.equals(call.fd()) && isInput(call))
                    .toList());
        }
        List<DecodedEvent> own =
                ofThread.stream().filter(ConnectionCalls::isFromSocket).toList();
        return last(own.stream()
                        .filter(call -> !nameOf(call).contains(OUTGOING))
                        .toList())
                .or(() -> last(own));
    }

    private static Optional<DecodedEvent> last(List<DecodedEvent> calls) {
        return calls.stream().reduce((earlier, later) -> later);
    }

    /** The reads and writes of all threads on the connection of one of the calls, with no later read than that. */
    static List<DecodedEvent> around(DecodedEvent input, List<DecodedEvent> calls) {
        List<DecodedEvent> same = calls.stream()
                .filter(call -> Objects.equals(call.fd(), input.fd()))
                .toList();
        int first = same.indexOf(input);
        if (first < 0) {
            return List.of(input);
        }
        int end = first + 1;
        while (first > 0 && end - first < MOST_CALLS && continues(same.get(first - 1), input)) {
            first--;
        }
        while (end < same.size() && continues(same.get(end), input) && !isInput(same.get(end))) {
            end++;
        }
        List<DecodedEvent> moving = new ArrayList<>(same.subList(first, end));
        moving.removeIf(call -> call.data() == null || lengthOf(call) <= 0 || isPeek(call));
        return moving.isEmpty() ? List.of(input) : moving;
    }

    /** Its flags come after its buffer and that buffer's size. */
    private static boolean isPeek(DecodedEvent call) {
        String rest = call.text()
                .substring(call.text().indexOf(String.valueOf(call.data()))
                        + String.valueOf(call.data()).length());
        return call.name().startsWith("recv") && rest.matches("(, \\d+)?, 0x\\p{XDigit}*[2367abef][,)].*");
    }

    private static boolean continues(DecodedEvent call, DecodedEvent input) {
        return !RENAMING.matcher(call.name()).matches()
                && (call.peer().isEmpty()
                        || input.peer().isEmpty()
                        || call.peer().equals(input.peer()));
    }

    static boolean isInput(DecodedEvent call) {
        return "in".equals(call.direction()) && lengthOf(call) > 0;
    }

    static long lengthOf(DecodedEvent call) {
        return Objects.requireNonNullElse(call.result(), 0L);
    }

    private static boolean isFromSocket(DecodedEvent call) {
        return call.data() != null
                && (call.name().startsWith("recv")
                        || SOCKET.matcher(nameOf(call)).lookingAt());
    }

    private static String nameOf(DecodedEvent call) {
        return Objects.requireNonNullElse(call.fdName(), "");
    }
}
