package dev.forensics.report.request;

import static org.assertj.core.api.Assertions.assertThat;

import dev.forensics.debug.events.DecodedEvent;
import dev.forensics.debug.events.Quoting;
import java.nio.charset.StandardCharsets;
import java.util.List;
import org.junit.jupiter.api.Test;

class RequestTest {
    private static final String CLIENT = "tcp 127.0.0.1:80 <- 127.0.0.1:5001";
    private static final String OTHER_CLIENT = "tcp 127.0.0.1:80 <- 127.0.0.1:5002";
    private static final String DATABASE = "tcp 127.0.0.1:4000 -> 127.0.0.1:5432";
    private static final String HEAD = "POST /a\"\\\u00e9 HTTP/1.1\r\n\r\n";

    private static Request.Received read(String source, String data, int sends) {
        String quoted = Quoting.quote(data.getBytes(StandardCharsets.ISO_8859_1), false);
        return new Request.Received(
                new DecodedEvent(
                        1,
                        1,
                        1,
                        0,
                        "call",
                        "read",
                        "",
                        (long) data.length(),
                        null,
                        7,
                        source,
                        "in",
                        quoted,
                        false,
                        null,
                        false,
                        null,
                        null),
                sends);
    }

    private static String summary(Request.Received... inputs) {
        return Request.among(List.of(inputs), DecodedEvent::peer)
                .map(request -> request.peer() + " " + request.summary())
                .orElse("none");
    }

    @Test
    void aBodyBelongsToTheHeadBeforeIt() {
        assertThat(summary(read(CLIENT, HEAD, 0), read(CLIENT, "id=7", 0)))
                .isEqualTo("127.0.0.1:5001 POST /a\\\"\\\\\\xe9");
    }

    @Test
    void butNotToOneThatWasAnsweredOrIsAnotherClients() {
        assertThat(summary(read(CLIENT, HEAD, 0), read(CLIENT, "id=7", 1))).endsWith("\"id=7\"");
        assertThat(summary(read(OTHER_CLIENT, HEAD, 0), read(CLIENT, "id=7", 0)))
                .endsWith("\"id=7\"");
    }

    @Test
    void filesPipesAndAnswersFromOtherServersAreNoRequests() {
        assertThat(summary(read(CLIENT, HEAD, 0), read(DATABASE, "rows", 1), read("/etc/hosts", "x", 1)))
                .startsWith("127.0.0.1:5001 POST");
        assertThat(summary(read("pipe", HEAD, 0), read("tcp.log", HEAD, 0))).isEqualTo("none");
    }
}
