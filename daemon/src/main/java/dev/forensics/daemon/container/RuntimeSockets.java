package dev.forensics.daemon.container;

import dev.forensics.linux.ForensicsException;
import io.vertx.core.Future;
import io.vertx.core.Vertx;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.HttpClient;
import io.vertx.core.http.HttpClientRequest;
import io.vertx.core.http.RequestOptions;
import io.vertx.core.net.SocketAddress;
import io.vertx.grpc.client.GrpcClient;
import io.vertx.grpc.client.GrpcClientOptions;
import io.vertx.grpc.client.GrpcClientResponse;
import io.vertx.grpc.common.GrpcStatus;
import java.nio.file.Path;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;

/** Single questions on a runtime's Unix socket. No connection outlives its answer. */
final class RuntimeSockets {
    private static final int DEADLINE_SECONDS = 3;
    /** As much as containerd sends. A pod's annotations alone may reach the client's default. */
    private static final int LARGEST_MESSAGE = 16 << 20;

    private final Vertx vertx;

    RuntimeSockets(Vertx vertx) {
        this.vertx = vertx;
    }

    byte[] get(Path socket, String uri) {
        HttpClient client = vertx.createHttpClient();
        try {
            return ask(
                    socket,
                    address -> client.request(new RequestOptions()
                                    .setServer(address)
                                    .setHost("localhost")
                                    .setPort(80)
                                    .setURI(uri))
                            .compose(HttpClientRequest::send)
                            .compose(response -> response.statusCode() == 200
                                    ? response.body().map(Buffer::getBytes)
                                    : Future.failedFuture("it gives status " + response.statusCode() + ".")));
        } finally {
            client.close();
        }
    }

    /** A gRPC call in one of containerd's namespaces. Empty if the answer is "not found". */
    Optional<byte[]> call(Path socket, String namespace, String method, byte[] message) {
        GrpcClient client = GrpcClient.client(vertx, new GrpcClientOptions().setMaxMessageSize(LARGEST_MESSAGE));
        try {
            return ask(
                    socket,
                    address -> client.request(address).compose(request -> {
                        request.fullMethodName(method).headers().set("containerd-namespace", namespace);
                        return request.send(Buffer.buffer(message)).compose(response -> messageOf(response, method));
                    }));
        } finally {
            client.close();
        }
    }

    private static Future<Optional<byte[]>> messageOf(GrpcClientResponse<Buffer, Buffer> response, String method) {
        return response.last()
                .map(message -> Optional.of(message.getBytes()))
                .recover(failure -> response.status() == GrpcStatus.NOT_FOUND
                        ? Future.succeededFuture(Optional.empty())
                        : Future.failedFuture(method + " fails: "
                                + Objects.requireNonNullElse(response.statusMessage(), failure.toString())));
    }

    private <T> T ask(Path socket, Function<SocketAddress, Future<T>> question) {
        CompletableFuture<T> answer = new CompletableFuture<>();
        // Only on the event loop is each handler sure to be set before its event.
        vertx.runOnContext(unused -> question.apply(SocketAddress.domainSocketAddress(socket.toString()))
                .onSuccess(answer::complete)
                .onFailure(answer::completeExceptionally));
        try {
            return answer.orTimeout(DEADLINE_SECONDS, TimeUnit.SECONDS).join();
        } catch (CompletionException e) {
            Throwable cause = Objects.requireNonNullElse(e.getCause(), e);
            throw new ForensicsException(
                    socket + " does not answer" + (cause.getMessage() == null ? "." : ": " + cause.getMessage()));
        }
    }
}
