package dev.forensics.debug.events;

import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonInclude.Include;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * An event as people read it.
 *
 * @param event its number in the process. A note, such as a thread's start, has that of the event before it. What was
 *     observed has {@link #NO_NUMBER}.
 * @param timeNs from the start of the window
 * @param kind call, signal, instruction or note
 * @param text the whole line, in printable ASCII apart from descriptor names
 * @param data what was received or sent, quoted, if the call moved any bytes
 * @param direction in or out, with {@code data}
 * @param cut whether {@code data} is only the start
 * @param stream 1 or 2 if it wrote to the service's stdout or stderr, which only a replay tells
 * @param durationNs of an observed call, whose time is that of its return
 * @param lost in the note that stands for so many of a thread's observed events
 */
public record DecodedEvent(
        int pid,
        int tid,

        @JsonInclude(value = Include.CUSTOM, valueFilter = Unnumbered.class)
        long event,

        long timeNs,
        String kind,
        String name,
        String text,
        @Nullable Long result,
        @Nullable String error,
        @Nullable Integer fd,
        @Nullable String fdName,
        @Nullable String direction,
        @Nullable String data,
        @JsonInclude(Include.NON_DEFAULT) boolean cut,
        @Nullable Integer stream,
        @JsonInclude(Include.NON_DEFAULT) boolean observed,
        @Nullable Long durationNs,
        @Nullable Integer lost) {
    public static final long NO_NUMBER = -1;

    private static final long MICROS_PER_SECOND = 1_000_000;

    /** Jackson leaves out a value that this is equal to. */
    public static final class Unnumbered {
        @Override
        public boolean equals(@Nullable Object other) {
            return other instanceof Long number && number == NO_NUMBER;
        }

        @Override
        public int hashCode() {
            return Long.hashCode(NO_NUMBER);
        }
    }

    /** Time, process/thread, number and text. A format string would cost more than decoding does. */
    public String line() {
        return line(timeNs, pid, tid, observed ? "observed" : kind.equals("note") ? "" : "#" + event, text);
    }

    /** The same columns for anything else that a thread has done. */
    public static String line(long timeNs, int pid, int tid, String number, String text) {
        long micros = (timeNs + 500) / 1000;
        String seconds = micros / MICROS_PER_SECOND + "."
                + Long.toString(MICROS_PER_SECOND + micros % MICROS_PER_SECOND).substring(1);
        return padding(seconds, 10) + seconds + "  " + pid + "/" + tid + "  " + number + padding(number, 7) + " "
                + text;
    }

    private static String padding(String text, int width) {
        return " ".repeat(Math.max(0, width - text.length()));
    }

    /** The other end of its socket, such as {@code 127.0.0.1:50312}. */
    public Optional<String> peer() {
        String[] ends = fdName == null ? new String[0] : fdName.split(" (<-|->) ", 2);
        return ends.length == 2 && ends[0].matches("(tcp|udp|unix|socket)( .*)?")
                ? Optional.of(ends[1])
                : Optional.empty();
    }

    static DecodedEvent plain(EventHeader header, String kind, String text) {
        return plain(header, kind, text, null);
    }

    private static DecodedEvent plain(EventHeader header, String kind, String text, @Nullable Integer lost) {
        return new DecodedEvent(
                header.pid(),
                header.tid(),
                header.event(),
                header.timeNs(),
                kind,
                header.name(),
                text,
                null,
                null,
                null,
                null,
                null,
                null,
                false,
                null,
                header.isObserved(),
                null,
                lost);
    }

    static DecodedEvent ofLoss(EventHeader header, int count) {
        return plain(header, "note", "+++ lost " + count + " of this thread's events +++", count);
    }
}
