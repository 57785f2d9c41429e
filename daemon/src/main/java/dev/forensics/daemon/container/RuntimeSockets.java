package dev.forensics.daemon.container;

import dev.forensics.linux.ForensicsException;
import io.vertx.core.MultiMap;
import io.vertx.core.Vertx;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.HttpClient;
import io.vertx.core.http.HttpClientOptions;
import io.vertx.core.http.HttpMethod;
import io.vertx.core.http.HttpVersion;
import io.vertx.core.http.RequestOptions;
import io.vertx.core.net.SocketAddress;
import java.nio.file.Path;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.TimeUnit;

/** Single questions on a runtime's Unix socket. No connection outlives its answer. */
final class RuntimeSockets {
    private static final int DEADLINE_SECONDS = 3;
    private static final int GRPC_PREFIX_BYTES = 5;
    private static final String GRPC_OK = "0";
    private static final String GRPC_NOT_FOUND = "5";

    /** {@code fields} are the headers and the trailers. */
    private record Answer(int status, MultiMap fields, Buffer body) {}

    private final Vertx vertx;

    RuntimeSockets(Vertx vertx) {
        this.vertx = vertx;
    }

    byte[] get(Path socket, String uri) {
        Answer answer = exchange(socket, HttpVersion.HTTP_1_1, new RequestOptions().setURI(uri), Buffer.buffer());
        if (answer.status != 200) {
            throw new ForensicsException(socket + " answers with status " + answer.status + ".");
        }
        return answer.body.getBytes();
    }

    /** A gRPC call in one of containerd's namespaces. Empty if the answer is "not found". */
    Optional<byte[]> call(Path socket, String namespace, String method, byte[] message) {
        Answer answer = exchange(
                socket,
                HttpVersion.HTTP_2,
                new RequestOptions()
                        .setMethod(HttpMethod.POST)
                        .setURI("/" + method)
                        .putHeader("content-type", "application/grpc")
                        .putHeader("te", "trailers")
                        .putHeader("containerd-namespace", namespace),
                Buffer.buffer().appendByte((byte) 0).appendInt(message.length).appendBytes(message));
        String status = answer.fields.get("grpc-status");
        if (GRPC_NOT_FOUND.equals(status)) {
            return Optional.empty();
        } else if (!GRPC_OK.equals(status) || answer.body.length() < GRPC_PREFIX_BYTES) {
            throw new ForensicsException(socket + " refuses " + method + ": " + answer.fields.get("grpc-message"));
        }
        return Optional.of(answer.body.getBytes(GRPC_PREFIX_BYTES, answer.body.length()));
    }

    private Answer exchange(Path socket, HttpVersion version, RequestOptions request, Buffer body) {
        HttpClient client = vertx.createHttpClient(
                new HttpClientOptions().setProtocolVersion(version).setHttp2ClearTextUpgrade(false));
        request.setServer(SocketAddress.domainSocketAddress(socket.toString()))
                .setHost("localhost")
                .setPort(80);
        CompletableFuture<Answer> answer = new CompletableFuture<>();
        // Only on the event loop is each handler sure to be set before its event.
        vertx.runOnContext(unused -> client.request(request)
                .compose(opened -> opened.send(body)
                        .compose(response -> response.body()
                                .map(bytes -> new Answer(
                                        response.statusCode(),
                                        MultiMap.caseInsensitiveMultiMap()
                                                .addAll(response.headers())
                                                .addAll(response.trailers()),
                                        bytes))))
                .onSuccess(answer::complete)
                .onFailure(answer::completeExceptionally));
        try {
            return answer.orTimeout(DEADLINE_SECONDS, TimeUnit.SECONDS).join();
        } catch (CompletionException e) {
            Throwable cause = Objects.requireNonNullElse(e.getCause(), e);
            throw new ForensicsException(
                    socket + " does not answer" + (cause.getMessage() == null ? "." : ": " + cause.getMessage()));
        } finally {
            client.close();
        }
    }
}
