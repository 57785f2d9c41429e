package dev.forensics.report.request;

import static org.assertj.core.api.Assertions.assertThat;

import dev.forensics.debug.events.DecodedEvent;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.Test;

class ConnectionCallsTest {
    private static final String CLIENT = "tcp 127.0.0.1:80 <- 127.0.0.1:5001";
    private static final String OTHER_CLIENT = "tcp 127.0.0.1:80 <- 127.0.0.1:5002";
    private static final String DATABASE = "tcp 127.0.0.1:4000 -> 127.0.0.1:5432";

    private final DecodedEvent head = read(7, CLIENT, "head");
    private final DecodedEvent body = read(7, CLIENT, "body");

    static DecodedEvent call(String name, int fd, String source, @Nullable String direction, String data) {
        String quoted = '"' + data + '"';
        String text =
                name + "(" + fd + ", " + quoted + ", 4096, " + (data.equals("peek") ? "0x42" : "0x40") + ", NULL)";
        return new DecodedEvent(
                1,
                1,
                1,
                0,
                "call",
                name,
                text,
                (long) data.length(),
                null,
                fd,
                source,
                direction,
                direction == null ? null : quoted,
                false,
                null,
                false,
                null,
                null);
    }

    private static DecodedEvent read(int fd, String source, String data) {
        return call("recvfrom", fd, source, "in", data);
    }

    @Test
    void filesPipesAndAnswersFromOtherServersAreNoRequests() {
        List<DecodedEvent> local = List.of(call("read", 3, "pipe", "in", "x"), call("read", 4, "tcp.log", "in", "x"));
        List<DecodedEvent> inputs = List.of(head, read(8, DATABASE, "rows"), local.get(0));
        assertThat(ConnectionCalls.lastInput(inputs, inputs, null)).contains(head);
        assertThat(ConnectionCalls.lastInput(local, local, null)).isEmpty();
    }

    @Test
    void theRuntimesDescriptorCountsForMoreThanTheThreadsLastInput() {
        List<DecodedEvent> inputs = List.of(head, read(8, OTHER_CLIENT, "other"), read(7, CLIENT, ""));
        assertThat(ConnectionCalls.lastInput(inputs, inputs, 7)).contains(head);
        assertThat(ConnectionCalls.lastInput(inputs, inputs, 9)).isEmpty();
    }

    @Test
    void aConnectionHasNothingOfOthersWithItsNumberNorWhatWasOnlyPeekedAt() {
        DecodedEvent answer = call("write", 7, CLIENT, "out", "answer");
        DecodedEvent close = call("close", 7, "tcp", null, "");
        assertThat(ConnectionCalls.around(
                        body,
                        List.of(
                                read(7, "tcp", "earlier"),
                                close,
                                read(7, CLIENT, "peek"),
                                head,
                                read(8, CLIENT, "x"),
                                body,
                                answer,
                                close,
                                call("write", 7, "tcp", "out", "later"))))
                .containsExactly(head, body, answer);
        assertThat(ConnectionCalls.around(body, List.of(read(7, OTHER_CLIENT, "head"), body)))
                .containsExactly(body);
    }
}
