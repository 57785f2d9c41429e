package dev.forensics.daemon.control;

import dev.forensics.daemon.host.DataDirectory;
import dev.forensics.daemon.host.Failures;
import dev.forensics.daemon.host.Peer;
import io.netty.channel.epoll.EpollDomainSocketChannel;
import io.netty.channel.unix.PeerCredentials;
import io.vertx.core.Vertx;
import io.vertx.core.http.HttpConnection;
import io.vertx.core.http.HttpServer;
import io.vertx.core.http.HttpServerOptions;
import io.vertx.core.net.SocketAddress;
import io.vertx.core.net.impl.ConnectionBase;
import io.vertx.ext.web.Router;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;

/** HTTP on the Unix socket. It is a server of its own, so that no mistake in routing can put control on TCP. */
public final class ControlServer {
    private static final int MOST_CONNECTIONS_PER_USER = 64;
    private static final int MOST_ORDINARY_CONNECTIONS = 2048;

    private final Path socket;
    private final HttpServer server;
    private final List<Integer> ordinaryConnections = new ArrayList<>();

    public ControlServer(Vertx vertx, Path socket, Router routes) {
        this.socket = socket;
        this.server = vertx.createHttpServer(new HttpServerOptions().setHttp2ClearTextEnabled(false))
                .connectionHandler(this::count)
                .exceptionHandler(hungUp -> {})
                .requestHandler(routes);
        try {
            server.listen(SocketAddress.domainSocketAddress(socket.toString()))
                    .toCompletionStage()
                    .toCompletableFuture()
                    .join();
            SocketFile.openToAll(socket);
        } catch (IOException | RuntimeException e) {
            throw Failures.cannot("listen on " + socket, e);
        }
    }

    static Peer peerOf(HttpConnection connection) {
        try {
            PeerCredentials credentials =
                    ((EpollDomainSocketChannel) ((ConnectionBase) connection).channel()).peerCredentials();
            return new Peer(credentials.pid(), credentials.uid(), credentials.gids()[0]);
        } catch (IOException e) {
            throw Failures.cannot("tell who is asking", e);
        }
    }

    /** No user may take all of the daemon's descriptors, nor may one who has many uids. The event loop calls it. */
    private void count(HttpConnection connection) {
        Peer peer = peerOf(connection);
        if (peer.isAdministrator()) {
            return;
        }
        Integer user = peer.uid();
        if (ordinaryConnections.size() >= MOST_ORDINARY_CONNECTIONS
                || Collections.frequency(ordinaryConnections, user) >= MOST_CONNECTIONS_PER_USER) {
            connection.close();
        } else {
            ordinaryConnections.add(user);
            connection.closeHandler(closed -> ordinaryConnections.remove(user));
        }
    }

    public void close() {
        server.close();
        DataDirectory.delete(socket);
    }
}
