package dev.forensics.tests.workloads;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/** A proxy, whose origin runs in the test. */
final class WebProxy extends ScriptedService {
    private HttpServer origin;

    WebProxy(String name, Path work) {
        super(name, work, FileClients::http);
    }

    @Override
    public List<String> prepare() throws IOException {
        origin = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), secondPort), 0);
        origin.createContext("/", this::serve);
        origin.start();
        return super.prepare();
    }

    private void serve(HttpExchange exchange) throws IOException {
        try (exchange) {
            byte[] page = Files.readAllBytes(work.resolve("site" + exchange.getRequestURI()));
            // On a connection that stays open, each answer would wait for a delayed acknowledgement.
            exchange.getResponseHeaders().set("Connection", "close");
            exchange.sendResponseHeaders(200, page.length);
            exchange.getResponseBody().write(page);
        }
    }

    @Override
    public void close() {
        if (origin != null) {
            origin.stop(0);
        }
    }
}
