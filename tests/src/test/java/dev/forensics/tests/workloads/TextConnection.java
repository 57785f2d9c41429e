package dev.forensics.tests.workloads;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.BufferedInputStream;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.net.InetAddress;
import java.net.Socket;
import java.util.Locale;
import java.util.zip.GZIPInputStream;
import javax.net.SocketFactory;

/** A client's end of a text protocol on loopback. */
final class TextConnection implements AutoCloseable {
    private static final String LENGTH_HEADER = "content-length:";

    private final Socket socket;
    private final InputStream in;
    private boolean wasPacked;

    TextConnection(int port) throws IOException {
        this(SocketFactory.getDefault(), port);
    }

    TextConnection(SocketFactory factory, int port) throws IOException {
        socket = factory.createSocket(InetAddress.getLoopbackAddress(), port);
        socket.setSoTimeout((int) LoadedServer.PATIENCE.toMillis());
        socket.setTcpNoDelay(true);
        in = new BufferedInputStream(socket.getInputStream());
    }

    void send(String... lines) throws IOException {
        sendBytes((String.join("\r\n", lines) + "\r\n").getBytes(ISO_8859_1));
    }

    void sendBytes(byte[] bytes) throws IOException {
        socket.getOutputStream().write(bytes);
    }

    String line() throws IOException {
        StringBuilder line = new StringBuilder();
        for (int next = in.read(); next != '\n'; next = in.read()) {
            if (next < 0) {
                throw new EOFException("the server closed the connection");
            }
            line.append((char) next);
        }
        return line.toString().strip();
    }

    void expect(String... lines) throws IOException {
        for (String expected : lines) {
            assertThat(line()).isEqualTo(expected);
        }
    }

    /** Returns the rest of the next line, which must start so. */
    String expectStart(String start) throws IOException {
        String line = line();
        assertThat(line).startsWith(start);
        return line.substring(start.length());
    }

    String ask(String request, String startOfAnswer) throws IOException {
        send(request);
        return expectStart(startOfAnswer);
    }

    /** All that comes until the server closes the connection. */
    String rest() throws IOException {
        return new String(in.readAllBytes(), ISO_8859_1);
    }

    String text(int bytes) throws IOException {
        return new String(in.readNBytes(bytes), ISO_8859_1);
    }

    /** An HTTP request, which must succeed. Returns the body. */
    String get(String path) throws IOException {
        send("GET " + path + " HTTP/1.1", "Host: localhost", "");
        expect("HTTP/1.1 200 OK");
        int length = 0;
        for (String header = line(); !header.isEmpty(); header = line()) {
            if (header.toLowerCase(Locale.ROOT).startsWith(LENGTH_HEADER)) {
                length = Integer.parseInt(
                        header.substring(LENGTH_HEADER.length()).strip());
            }
        }
        return text(length);
    }

    /** A request after which the server closes the connection. It must succeed. Returns the body, unpacked. */
    String getLast(String path) throws IOException {
        send("GET " + path + " HTTP/1.0", "Host: localhost", "Accept-Encoding: gzip", "");
        assertThat(line()).endsWith(" 200 OK");
        for (String header = line(); !header.isEmpty(); header = line()) {
            wasPacked |= header.equalsIgnoreCase("content-encoding: gzip");
        }
        return new String((wasPacked ? new GZIPInputStream(in) : in).readAllBytes(), ISO_8859_1);
    }

    boolean wasPacked() {
        return wasPacked;
    }

    @Override
    public void close() throws IOException {
        socket.close();
    }
}
