package dev.forensics.report.request;

import com.fasterxml.jackson.annotation.JsonInclude;
import dev.forensics.debug.events.DecodedEvent;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What a thread, a goroutine or a callback was serving. It is always {@code inferred}: the program may have finished with
 * its latest input. All text is printable ASCII.
 *
 * @param protocol http, resp, postgresql or unknown
 * @param event of the read in which it began, without a number if that was observed
 * @param timeNs from the start of the window
 * @param body the start of an HTTP body, quoted
 * @param pipelined the summaries of others that came with it, and were not known to be answered
 * @param tls whether it came encrypted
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
        boolean inferred,
        @Nullable String traceparent,
        @JsonInclude(JsonInclude.Include.NON_EMPTY) List<String> headers,
        @Nullable String body,
        @JsonInclude(JsonInclude.Include.NON_EMPTY) List<String> pipelined,
        @JsonInclude(JsonInclude.Include.NON_DEFAULT) boolean tls) {}
