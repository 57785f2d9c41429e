package dev.forensics.cli.client;

import dev.forensics.cli.output.Words;
import dev.forensics.linux.ForensicsException;
import dev.forensics.linux.Units;
import java.io.IOException;
import java.io.InputStream;
import java.net.StandardProtocolFamily;
import java.net.UnixDomainSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.nio.channels.SocketChannel;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.time.Duration;

/** A Unix socket whose reads have a deadline, so that a frozen daemon does not hang its client. */
final class ControlConnection extends InputStream {
    private final Path socket;
    private final SocketChannel channel;
    private final Duration patience;

    private ControlConnection(Path socket, SocketChannel channel, Duration patience) {
        this.socket = socket;
        this.channel = channel;
        this.patience = patience;
    }

    static ControlConnection open(Path socket, Duration patience) {
        try {
            SocketChannel channel = SocketChannel.open(StandardProtocolFamily.UNIX);
            // A failed connect closes the channel.
            channel.configureBlocking(false);
            channel.connect(UnixDomainSocketAddress.of(socket));
            return new ControlConnection(socket, channel, patience);
        } catch (IOException e) {
            throw new ForensicsException(
                    "no daemon answers at " + socket + " (" + Words.reason(e)
                            + "); start forensicsd, or name its socket with --socket",
                    e);
        }
    }

    void send(String request) throws IOException {
        ByteBuffer bytes = StandardCharsets.US_ASCII.encode(request);
        while (bytes.hasRemaining()) {
            if (channel.write(bytes) == 0) {
                await(SelectionKey.OP_WRITE);
            }
        }
    }

    @Override
    public int read() throws IOException {
        byte[] one = new byte[1];
        return read(one, 0, 1) < 0 ? -1 : Byte.toUnsignedInt(one[0]);
    }

    @Override
    public int read(byte[] into, int offset, int length) throws IOException {
        int count;
        while ((count = channel.read(ByteBuffer.wrap(into, offset, length))) == 0 && length > 0) {
            await(SelectionKey.OP_READ);
        }
        return count;
    }

    private void await(int operation) throws IOException {
        try (Selector selector = Selector.open()) {
            channel.register(selector, operation);
            if (selector.select(patience.toMillis()) == 0) {
                throw new ForensicsException("the daemon at " + socket + " has been silent for "
                        + Units.formatDuration(patience) + "; check whether it is stopped or its disk hangs");
            }
        }
    }

    @Override
    public void close() {
        try {
            channel.close();
        } catch (IOException ignored) {
            // The answer has been read, or its failure reported.
        }
    }
}
