package dev.forensics.debug.events;

import java.util.Locale;
import org.jspecify.annotations.Nullable;

/**
 * An event as people read it.
 *
 * @param event its number in the process. A note, such as a thread's start, has that of the event before it.
 * @param timeNs from the start of the window
 * @param kind call, signal, instruction or note
 * @param text the whole line, in printable ASCII apart from descriptor names
 * @param data what was received or sent, quoted, if the call moved any bytes
 * @param direction in or out, with {@code data}
 * @param stream 1 or 2 if it wrote to the service's stdout or stderr
 */
public record DecodedEvent(
        int pid,
        int tid,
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
        @Nullable Integer stream) {

    /** Time, process/thread, number and text. */
    public String line() {
        String number = kind.equals("note") ? "" : "#" + event;
        return String.format(Locale.ROOT, "%10.6f  %d/%d  %-7s %s", timeNs / 1e9, pid, tid, number, text);
    }

    static DecodedEvent plain(EventHeader header, String kind, String text) {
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
                null);
    }
}
