package dev.forensics.debug.gdb.transport;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.ByteChannel;
import java.nio.charset.StandardCharsets;
import java.util.HexFormat;
import java.util.Optional;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.BlockingQueue;

/**
 * Frames packets as {@code $data#checksum}, one character a byte. A thread of its own reads, so that an interrupt is seen
 * while the target runs.
 */
public final class PacketConnection implements AutoCloseable {
    public static final int LONGEST_PACKET = 1 << 15;

    private static final int INTERRUPT = 3;
    private static final int ESCAPE_FLIP = 0x20;
    private static final int MOST_WAITING = 16;

    private final ByteChannel channel;
    private final Runnable onInterrupt;
    private final ByteBuffer input = ByteBuffer.allocate(LONGEST_PACKET).limit(0);

    /** An empty one is the end of the connection. */
    private final BlockingQueue<Optional<String>> packets = new ArrayBlockingQueue<>(MOST_WAITING);

    private final Thread reader = new Thread(this::readAll, "gdb connection");
    private volatile boolean acknowledges = true;
    private volatile String lastFrame = "";

    private PacketConnection(ByteChannel channel, Runnable onInterrupt) {
        this.channel = channel;
        this.onInterrupt = onInterrupt;
    }

    /** {@code onInterrupt} runs on another thread, for Ctrl-C and when the debugger goes away. */
    public static PacketConnection open(ByteChannel channel, Runnable onInterrupt) {
        PacketConnection connection = new PacketConnection(channel, onInterrupt);
        connection.reader.setDaemon(true);
        connection.reader.start();
        return connection;
    }

    /** Empty when the debugger has gone. */
    public Optional<String> receive() {
        try {
            return packets.take();
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            return Optional.empty();
        }
    }

    /** Any bytes may be sent. */
    public void send(String packet) {
        StringBuilder data = new StringBuilder(packet.length());
        for (int i = 0; i < packet.length(); i++) {
            char next = packet.charAt(i);
            if (next == '$' || next == '#' || next == '}' || next == '*') {
                data.append('}').append((char) (next ^ ESCAPE_FLIP));
            } else {
                data.append(next);
            }
        }
        String frame = "$" + data + "#" + checksum(data);
        lastFrame = frame;
        write(frame);
    }

    public void stopAcknowledging() {
        acknowledges = false;
    }

    private static String checksum(CharSequence data) {
        return HexFormat.of().toHexDigits((byte) data.chars().sum());
    }

    private synchronized void write(String text) {
        ByteBuffer bytes = ByteBuffer.wrap(text.getBytes(StandardCharsets.ISO_8859_1));
        try {
            while (bytes.hasRemaining()) {
                channel.write(bytes);
            }
        } catch (IOException ignored) {
            // The reader meets the same end, and reports it.
        }
    }

    private void readAll() {
        try {
            for (int next; (next = read()) >= 0; ) {
                if (next == '$') {
                    readPacket();
                } else if (next == INTERRUPT) {
                    onInterrupt.run();
                } else if (next == '-' && acknowledges) {
                    write(lastFrame);
                }
            }
            onInterrupt.run();
            packets.put(Optional.empty());
        } catch (InterruptedException ignored) {
            // The connection has been closed from this side.
        }
    }

    private void readPacket() throws InterruptedException {
        StringBuilder data = new StringBuilder();
        for (int next; (next = read()) >= 0 && next != '#'; ) {
            if (next == '$') {
                data.setLength(0);
            } else if (data.length() <= LONGEST_PACKET) {
                data.append((char) next);
            }
        }
        String sum = new String(new char[] {(char) read(), (char) read()});
        boolean isIntact = data.length() <= LONGEST_PACKET && checksum(data).equalsIgnoreCase(sum);
        if (acknowledges) {
            write(isIntact ? "+" : "-");
        }
        if (isIntact) {
            packets.put(Optional.of(data.toString()));
        }
    }

    /** Negative at the end. */
    private int read() {
        if (!input.hasRemaining()) {
            try {
                channel.read(input.clear());
            } catch (IOException ignored) {
                // A reset is an end like any other.
            }
            input.flip();
        }
        return input.hasRemaining() ? Byte.toUnsignedInt(input.get()) : -1;
    }

    @Override
    public void close() throws IOException {
        reader.interrupt();
        channel.close();
        try {
            reader.join();
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }
}
