package dev.forensics.cli.client;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.forensics.linux.ForensicsException;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.StandardProtocolFamily;
import java.net.UnixDomainSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The answers that a healthy daemon never gives. */
class HttpExchangeTest {
    @TempDir
    Path directory;

    private Path socket;
    private ServerSocketChannel server;

    @BeforeEach
    void listen() throws IOException {
        socket = directory.resolve("socket");
        server = ServerSocketChannel.open(StandardProtocolFamily.UNIX).bind(UnixDomainSocketAddress.of(socket));
    }

    @AfterEach
    void stopListening() throws IOException {
        server.close();
    }

    @Test
    void aSilentDaemonIsGivenUp() {
        assertThatThrownBy(() -> HttpExchange.send(socket, "GET", "/status", Duration.ofMillis(50)))
                .isInstanceOf(ForensicsException.class)
                .hasMessageContaining("silent");
    }

    @ParameterizedTest
    @ValueSource(strings = {"Content-Length: 9\r\n\r\nhalf", "Transfer-Encoding: chunked\r\n\r\n4\r\nhalf\r\n"})
    void anExportThatIsCutShortReplacesNothing(String rest) throws IOException {
        Path copy = Files.writeString(directory.resolve("copy"), "precious");
        CompletableFuture<Void> answered = CompletableFuture.runAsync(() -> answer("HTTP/1.1 200 OK\r\n" + rest));

        assertThatThrownBy(() -> new DaemonClient(socket).export("id", copy))
                .hasMessageContaining("no complete answer");

        answered.join();
        assertThat(copy).hasContent("precious");
        assertThat(directory.toFile().list()).containsExactlyInAnyOrder("socket", "copy");
    }

    private void answer(String text) {
        try (SocketChannel client = server.accept()) {
            client.read(ByteBuffer.allocate(4096));
            client.write(StandardCharsets.US_ASCII.encode(text));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
