package dev.forensics.cli.client;

import dev.forensics.linux.ForensicsException;
import dev.forensics.linux.log.Log;
import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.time.Duration;
import org.apache.hc.core5.http.ClassicHttpResponse;
import org.apache.hc.core5.http.ContentLengthStrategy;
import org.apache.hc.core5.http.HttpException;
import org.apache.hc.core5.http.HttpStatus;
import org.apache.hc.core5.http.impl.DefaultContentLengthStrategy;
import org.apache.hc.core5.http.impl.io.ChunkedInputStream;
import org.apache.hc.core5.http.impl.io.ContentLengthInputStream;
import org.apache.hc.core5.http.impl.io.DefaultHttpResponseParser;
import org.apache.hc.core5.http.impl.io.IdentityInputStream;
import org.apache.hc.core5.http.impl.io.SessionInputBufferImpl;
import org.apache.hc.core5.http.io.SessionInputBuffer;
import org.slf4j.Logger;

/** One HTTP request over the control socket, and the body of its answer. Every failure is a ForensicsException. */
final class HttpExchange extends InputStream {
    private static final Logger LOG = Log.of(HttpExchange.class);
    private static final int BUFFER_BYTES = 1 << 16;
    private static final int LONGEST_ERROR_BYTES = 2000;

    private final Path socket;
    private final ControlConnection connection;
    private InputStream body = InputStream.nullInputStream();

    private HttpExchange(Path socket, ControlConnection connection) {
        this.socket = socket;
        this.connection = connection;
    }

    static HttpExchange send(Path socket, String method, String target, Duration patience) {
        LOG.debug("asking {}: {} {}", socket, method, target);
        HttpExchange exchange = new HttpExchange(socket, ControlConnection.open(socket, patience));
        try {
            exchange.request(method, target);
            return exchange;
        } catch (IOException | HttpException e) {
            exchange.close();
            throw exchange.broken(e);
        } catch (ForensicsException e) {
            exchange.close();
            throw e;
        }
    }

    private void request(String method, String target) throws IOException, HttpException {
        connection.send(method + " " + target
                + " HTTP/1.1\r\nHost: localhost\r\nContent-Length: 0\r\nConnection: close\r\n\r\n");
        SessionInputBuffer buffer = new SessionInputBufferImpl(BUFFER_BYTES);
        ClassicHttpResponse response = new DefaultHttpResponseParser().parse(buffer, connection);
        if (response == null) {
            throw new IOException("no answer");
        }
        LOG.debug("the daemon answers {}", response.getCode());
        long length = DefaultContentLengthStrategy.INSTANCE.determineLength(response);
        if (length == ContentLengthStrategy.CHUNKED) {
            body = new ChunkedInputStream(buffer, connection);
        } else {
            body = length < 0
                    ? new IdentityInputStream(buffer, connection)
                    : new ContentLengthInputStream(buffer, connection, length);
        }
        if (response.getCode() >= HttpStatus.SC_REDIRECTION) {
            String line = new String(body.readNBytes(LONGEST_ERROR_BYTES), StandardCharsets.UTF_8).strip();
            throw new ForensicsException(
                    line.isEmpty()
                            ? "the daemon at " + socket + " answered with status " + response.getCode()
                                    + "; see its log"
                            : line);
        }
    }

    @Override
    public int read() {
        byte[] one = new byte[1];
        return read(one, 0, 1) < 0 ? -1 : Byte.toUnsignedInt(one[0]);
    }

    @Override
    public int read(byte[] into, int offset, int length) {
        try {
            return body.read(into, offset, length);
        } catch (IOException e) {
            throw broken(e);
        }
    }

    private ForensicsException broken(Exception cause) {
        return new ForensicsException(
                "the daemon at " + socket + " gave no complete answer; see its log, and try again", cause);
    }

    @Override
    public void close() {
        connection.close();
    }
}
