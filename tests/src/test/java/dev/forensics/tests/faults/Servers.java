package dev.forensics.tests.faults;

import static org.assertj.core.api.Assertions.assertThat;

import dev.forensics.linux.abi.Signals;
import dev.forensics.tests.support.Native;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.net.InetAddress;
import java.net.Socket;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.stream.Stream;

/**
 * Redis, nginx, memcached with two threads and a program that execs, each under a client. A second Redis shows the
 * machine's own delays.
 */
final class Servers implements AutoCloseable {
    static final List<String> RECORDED = List.of("redis", "nginx", "memcached", "puppet");
    static final String CONTROL = "unrecorded";
    private static final String NGINX_CONFIGURATION = """
            daemon off;
            worker_processes 2;
            pid nginx.pid;
            events { worker_connections 64; }
            http {
                access_log off;
                client_body_temp_path tmp; proxy_temp_path tmp; fastcgi_temp_path tmp;
                uwsgi_temp_path tmp; scgi_temp_path tmp;
                server { listen 127.0.0.1:%d; location / { return 200 "<$arg_n>"; } }
            }
            """;

    final List<Client> clients = new ArrayList<>();
    private final Path directory;
    private final List<Process> processes = new ArrayList<>();
    private final Map<String, ProcessHandle> mainProcesses = new HashMap<>();
    private final List<Socket> sockets = new ArrayList<>();
    private final Queue<String> puppetWords = new ConcurrentLinkedQueue<>();

    Servers(Path directory) {
        this.directory = directory;
    }

    void start() throws IOException {
        startRedis("redis");
        startNginx();
        startMemcached();
        Puppet puppet = new Puppet(directory);
        remember("puppet", puppet.process, puppet.pid);
        clients.add(new Client("puppet", number -> {
            String word = Objects.requireNonNullElse(puppetWords.poll(), "echo");
            puppet.check(word, word.equals("execs") ? 1 : number);
        }));
        startRedis(CONTROL);
    }

    private void remember(String name, Process started, long pid) throws IOException {
        processes.add(started);
        mainProcesses.put(name, ProcessHandle.of(pid).orElseThrow());
        Files.writeString(directory.resolve(name + ".pid"), pid + "\n");
    }

    private void start(String name, int port, String... command) throws IOException {
        Process process = new ProcessBuilder(command)
                .directory(directory.toFile())
                .redirectErrorStream(true)
                .redirectOutput(directory.resolve(name + ".log").toFile())
                .start();
        remember(name, process, process.pid());
        Waiting.until(name + " listens", () -> listens(port), Boolean::booleanValue);
    }

    private static boolean listens(int port) {
        try (Socket socket = connect(port)) {
            return socket.isConnected();
        } catch (IOException notYet) {
            return false;
        }
    }

    private static Socket connect(int port) throws IOException {
        Socket socket = new Socket(InetAddress.getLoopbackAddress(), port);
        socket.setSoTimeout((int) Waiting.DEADLINE.toMillis());
        return socket;
    }

    private static void send(Socket socket, String text) throws IOException {
        socket.getOutputStream().write(text.getBytes(StandardCharsets.US_ASCII));
    }

    private void startRedis(String name) throws IOException {
        int port = Native.freePort();
        start(name, port, "redis-server", "--bind", "127.0.0.1", "--port", String.valueOf(port), "--save", "");
        count(name, port, "INCR count", ":");
    }

    /** Each connection gets a thread of its own. */
    private void startMemcached() throws IOException {
        int port = Native.freePort();
        start("memcached", port, "memcached", "--listen=127.0.0.1", "--threads=2", "--user=nobody", "--port=" + port);
        for (String key : List.of("one", "two")) {
            try (Socket socket = connect(port)) {
                send(socket, "set " + key + " 0 0 1\r\n0\r\n");
                assertThat(repliesOn(socket).readLine()).isEqualTo("STORED");
            }
        }
        count("memcached", port, "incr one 1", "");
        count("memcached", port, "incr two 1", "");
    }

    private static BufferedReader repliesOn(Socket socket) throws IOException {
        return new BufferedReader(new InputStreamReader(socket.getInputStream(), StandardCharsets.US_ASCII));
    }

    private void count(String name, int port, String increment, String beforeNumber) throws IOException {
        Socket socket = connect(port);
        sockets.add(socket);
        BufferedReader replies = repliesOn(socket);
        clients.add(new Client(name, number -> {
            send(socket, increment + "\r\n");
            assertThat(replies.readLine()).isEqualTo(beforeNumber + number);
        }));
    }

    private void startNginx() throws IOException {
        int port = Native.freePort();
        Files.writeString(directory.resolve("nginx.conf"), NGINX_CONFIGURATION.formatted(port));
        start("nginx", port, "/usr/sbin/nginx", "-p", directory.toString(), "-c", "nginx.conf", "-e", "stderr");
        clients.add(new Client("nginx", number -> {
            try (Socket socket = connect(port)) {
                send(socket, "GET /?n=" + number + " HTTP/1.0\r\n\r\n");
                assertThat(new String(socket.getInputStream().readAllBytes(), StandardCharsets.US_ASCII))
                        .startsWith("HTTP/1.1 200 OK")
                        .endsWith("<" + number + ">");
            }
        }));
    }

    int pid(String name) {
        return (int) mainProcesses.get(name).pid();
    }

    /** The main process, and its children. */
    List<Integer> pids(String name) {
        ProcessHandle process = mainProcesses.get(name);
        return Stream.concat(Stream.of(process), process.children())
                .map(handle -> (int) handle.pid())
                .toList();
    }

    void reloadNginx() {
        Waiting.signal(pid("nginx"), Signals.SIGHUP);
    }

    /** As the puppet's next request. */
    void tellPuppet(String word) {
        puppetWords.add(word);
    }

    /** nginx would replace a worker that died, perhaps with no request lost. */
    void assertServing() throws IOException {
        clients.forEach(Client::awaitReply);
        assertThat(Files.readString(directory.resolve("nginx.log"))).doesNotContain("exited on signal");
    }

    @Override
    public void close() throws IOException {
        clients.forEach(Client::close);
        processes.forEach(Waiting::kill);
        for (Socket socket : sockets) {
            socket.close();
        }
    }
}
