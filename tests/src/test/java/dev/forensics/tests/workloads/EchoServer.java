package dev.forensics.tests.workloads;

import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;

/** An echo server on liburing. */
final class EchoServer extends LoadedServer {
    private static final int LINES = 200;

    EchoServer(Path work) {
        super(work);
    }

    @Override
    public List<String> prepare() {
        run(List.of("gcc", "-O2", "-Wall", "-Wextra", "-Werror", SOURCES + "/echo.c", "-o", "echo", "-luring"));
        return List.of(work + "/echo", String.valueOf(port));
    }

    @Override
    public long load(Duration duration) throws IOException {
        return Clients.run(duration, session -> {
            try (TextConnection connection = new TextConnection(port)) {
                for (int number = 0; number < LINES; number++) {
                    String line = (session + "." + number + ";").repeat(1 + number * number % 900);
                    connection.send(line);
                    connection.expect(line);
                }
            }
            return LINES;
        });
    }
}
