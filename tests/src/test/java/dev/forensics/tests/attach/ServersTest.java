package dev.forensics.tests.attach;

import static org.assertj.core.api.Assertions.assertThat;

import dev.forensics.linux.proc.ProcFiles;
import dev.forensics.tests.support.Native;
import dev.forensics.tests.support.Recorded;
import dev.forensics.tests.workloads.KnownServers;
import dev.forensics.tests.workloads.LoadedServer;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.Socket;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.LongFunction;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Real servers are attached and detached while a client checks every reply. */
class ServersTest {
    private static final Duration SHORT_LOAD = Duration.ofMillis(300);

    @TempDir
    Path directory;

    private final int port = Native.freePort();
    private final AtomicLong replies = new AtomicLong();
    private final AtomicBoolean isDone = new AtomicBoolean();

    /** Each request has a connection of its own, and a reply whose last line is known. */
    private void keepAsking(LongFunction<String> request, LongFunction<String> reply) {
        while (!isDone.get()) {
            long number = replies.get() + 1;
            try (Socket socket = new Socket(InetAddress.getLoopbackAddress(), port)) {
                socket.setSoTimeout(60_000);
                socket.getOutputStream().write(request.apply(number).getBytes(StandardCharsets.US_ASCII));
                assertThat(new BufferedReader(new InputStreamReader(socket.getInputStream(), StandardCharsets.US_ASCII))
                                .lines())
                        .contains(reply.apply(number));
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
            replies.incrementAndGet();
        }
    }

    private void attachTwiceUnderLoad(Target server, List<Integer> pids, Runnable client) throws IOException {
        CompletableFuture<Void> load = CompletableFuture.runAsync(client, task -> new Thread(task).start());
        Runnable awaitReplies = () -> {
            long enough = replies.get() + 100;
            server.await("replies", () -> replies.get() >= enough || load.isDone());
        };
        try {
            for (int round = 0; round < 2; round++) {
                awaitReplies.run();
                try (Attached attached = new Attached(directory)) {
                    attached.recorder.together(() -> pids.forEach(attached.recorder::attach));
                    attached.awaitRecording();
                    awaitReplies.run();
                    assertThat(attached.snapshotAndReplay().result().events()).isGreaterThan(300);
                }
            }
            awaitReplies.run();
        } finally {
            isDone.set(true);
        }
        load.join();
        assertThat(pids).allMatch(pid -> !ProcFiles.link(pid, "exe").isEmpty());
    }

    /** Each has a collector, and threads that signal each other. Their start is not recorded, so it needs no CPUID. */
    @ParameterizedTest
    @CsvSource({"JVM, java", "GO, server"})
    void managedRuntimes(KnownServers kind, String name) throws IOException {
        Path work = Recorded.workIn(directory);
        LoadedServer service = kind.in(work);
        try (Target server = new Target(work, service.prepare().toArray(String[]::new))) {
            service.awaitReady();
            for (int round = 0; round < 2; round++) {
                assertThat(service.load(SHORT_LOAD)).isPositive();
                try (Attached attached = new Attached(directory)) {
                    attached.attach(server.pidOf(name));
                    // Each reply takes a read and a write.
                    for (long answered = 0; answered <= 50; ) {
                        answered += service.load(SHORT_LOAD);
                    }
                    assertThat(attached.snapshotAndReplay().result().events()).isGreaterThan(100);
                }
            }
            assertThat(service.load(SHORT_LOAD)).isPositive();
        }
    }

    @Test
    void redis() throws IOException {
        try (Target server =
                new Target(directory, "redis-server", "--bind", "127.0.0.1", "--port", "" + port, "--save", "")) {
            server.await("Redis to listen", () -> server.output().contains("Ready to accept"));
            attachTwiceUnderLoad(
                    server,
                    List.of(server.pidOf("redis-server")),
                    () -> keepAsking(number -> "INCR n\r\nQUIT\r\n", number -> ":" + number));
        }
    }

    /** The workers take turns at accept through a robust priority-inheritance mutex in shared memory. */
    @Test
    void uwsgiWithItsThunderLock() throws IOException {
        Files.writeString(directory.resolve("echo.py"), """
                def application(request, respond):
                    respond("200 OK", [])
                    return [request["PATH_INFO"].encode()]
                """);
        String command = "uwsgi-core --plugin python3 --wsgi-file echo.py --master --processes 4 --thunder-lock"
                + " --disable-logging --http-socket 127.0.0.1:" + port;
        try (Target server = new Target(directory, command.split(" "))) {
            server.await("the workers", () -> server.output().contains("spawned uWSGI worker 4"));
            attachTwiceUnderLoad(
                    server,
                    server.pidsOf("uwsgi-core"),
                    () -> keepAsking(number -> "GET /" + number + " HTTP/1.0\r\n\r\n", number -> "/" + number));
        }
    }

    @Test
    void nginxWithWorkersThatShareMemory() throws IOException {
        Path work = Recorded.workIn(directory);
        Files.writeString(work.resolve("nginx.conf"), """
                daemon off; worker_processes 2; pid nginx.pid; events {}
                http {
                    access_log off;
                    client_body_temp_path t; proxy_temp_path t; fastcgi_temp_path t; uwsgi_temp_path t; scgi_temp_path t;
                    server { listen 127.0.0.1:PORT reuseport; return 200 "$uri\\n"; }
                }
                """.replace("PORT", "" + port));
        try (Target server =
                new Target(work, "/usr/sbin/nginx", "-p", work + "/", "-c", "nginx.conf", "-e", "stderr")) {
            server.await("the workers", () -> server.pidsOf("nginx").size() == 3);
            attachTwiceUnderLoad(
                    server,
                    server.pidsOf("nginx"),
                    () -> keepAsking(number -> "GET /" + number + " HTTP/1.0\r\n\r\n", number -> "/" + number));
        }
    }
}
