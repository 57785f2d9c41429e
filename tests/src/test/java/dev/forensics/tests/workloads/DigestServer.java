package dev.forensics.tests.workloads;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Path;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.time.Duration;
import java.util.HexFormat;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/**
 * The same HTTP server in four runtimes. GET /N answers with the SHA-256 of the first N squares, sorted as text and
 * joined by commas: work for the compiler, the collector and the hashing code.
 */
abstract class DigestServer extends LoadedServer {
    private static final int REQUESTS = 25;
    private static final int STEP = 40;
    private static final List<String> DIGESTS =
            IntStream.range(0, REQUESTS).mapToObj(size -> digest(size * STEP)).toList();

    DigestServer(Path work) {
        super(work);
    }

    private static String digest(int count) {
        String squares = IntStream.range(0, count)
                .mapToObj(number -> String.valueOf(number * number))
                .sorted()
                .collect(Collectors.joining(","));
        try {
            return HexFormat.of().formatHex(MessageDigest.getInstance("SHA-256").digest(squares.getBytes(US_ASCII)));
        } catch (NoSuchAlgorithmException e) {
            throw new AssertionError(e);
        }
    }

    @Override
    public long load(Duration duration) throws IOException {
        return Clients.run(duration, number -> {
            try (TextConnection web = new TextConnection(port)) {
                for (int request = 0; request < REQUESTS; request++) {
                    int size = (number + request) % REQUESTS;
                    assertThat(web.get("/" + size * STEP)).isEqualTo(DIGESTS.get(size));
                }
            }
            return REQUESTS;
        });
    }

    static String source(String name) {
        return SOURCES.resolve(name).toString();
    }

    /** A thread for each connection. */
    static final class Python extends DigestServer {
        Python(Path work) {
            super(work);
        }

        @Override
        public List<String> prepare() {
            return List.of("/usr/bin/python3", source("server.py"), String.valueOf(port));
        }
    }

    static final class Node extends DigestServer {
        Node(Path work) {
            super(work);
        }

        @Override
        public List<String> prepare() {
            return List.of("node", source("server.js"), String.valueOf(port));
        }
    }

    /** Both compilers, and a concurrent collector with a heap small enough to keep it busy. */
    static final class Jvm extends DigestServer {
        private static final Path TOOLS = Path.of(System.getProperty("java.home"), "bin");

        Jvm(Path work) {
            super(work);
        }

        @Override
        public List<String> prepare() {
            run(List.of(TOOLS + "/javac", "-J-XX:TieredStopAtLevel=1", "-d", ".", source("Server.java")));
            return List.of(TOOLS + "/java", "-XX:+UseG1GC", "-Xmx32m", "-Xlog:gc", "Server", String.valueOf(port));
        }
    }

    /** Static and stripped, so only Go's own table says where its functions are. */
    static final class Go extends DigestServer {
        Go(Path work) {
            super(work);
        }

        @Override
        public List<String> prepare() {
            run(List.of("env", "CGO_ENABLED=0", "go", "build", "-ldflags=-s -w", "-o", "server", source("server.go")));
            return List.of("./server", String.valueOf(port));
        }
    }
}
