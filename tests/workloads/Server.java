import static java.nio.charset.StandardCharsets.US_ASCII;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.HexFormat;
import java.util.concurrent.Executors;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** GET /N answers with the SHA-256 of the first N squares, sorted as text. */
public final class Server {
    public static void main(String[] arguments) throws IOException {
        System.setProperty("sun.net.httpserver.nodelay", "true");
        Runtime.getRuntime().addShutdownHook(new Thread(() -> Runtime.getRuntime().halt(0)));
        HttpServer server = HttpServer.create();
        server.createContext("/", Server::answer);
        server.setExecutor(Executors.newFixedThreadPool(4));
        server.bind(new InetSocketAddress(InetAddress.getLoopbackAddress(), Integer.parseInt(arguments[0])), 0);
        server.start();
    }

    private static void answer(HttpExchange exchange) throws IOException {
        String squares = IntStream.range(0, Integer.parseInt(exchange.getRequestURI().getPath().substring(1)))
                .mapToObj(number -> String.valueOf(number * number))
                .sorted()
                .collect(Collectors.joining(","));
        try (exchange) {
            byte[] digest = MessageDigest.getInstance("SHA-256").digest(squares.getBytes(US_ASCII));
            byte[] body = HexFormat.of().formatHex(digest).getBytes(US_ASCII);
            exchange.sendResponseHeaders(200, body.length);
            exchange.getResponseBody().write(body);
        } catch (NoSuchAlgorithmException e) {
            throw new IOException(e);
        }
    }
}
