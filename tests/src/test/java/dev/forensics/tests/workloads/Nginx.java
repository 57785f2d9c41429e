package dev.forensics.tests.workloads;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.security.cert.CertificateFactory;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.locks.ReadWriteLock;
import java.util.concurrent.locks.ReentrantReadWriteLock;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import javax.net.SocketFactory;
import javax.net.ssl.SSLContext;
import javax.net.ssl.TrustManagerFactory;
import org.awaitility.Awaitility;

/** nginx with two workers that serve files over TLS. Under load it is reloaded again and again. */
final class Nginx extends LoadedServer {
    private static final int FILES = 20;
    private static final List<String> CONTENTS = IntStream.range(0, FILES)
            .mapToObj(file -> IntStream.range(0, 10 + 20 * file * file)
                    .mapToObj(String::valueOf)
                    .collect(Collectors.joining(" ")))
            .toList();

    /** A retiring worker closes its idle connections, so no session may span a reload. */
    private final ReadWriteLock sessions = new ReentrantReadWriteLock(true);

    Nginx(Path work) {
        super(work);
    }

    @Override
    public List<String> prepare() throws IOException {
        Path site = Files.createDirectory(work.resolve("site"));
        for (int file = 0; file < FILES; file++) {
            Files.writeString(site.resolve(file + ".txt"), CONTENTS.get(file));
        }
        run(words("openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -noenc -subj /CN=localhost"
                + " -keyout key.pem -out certificate.pem"));
        String template = Files.readString(SOURCES.resolve("nginx.conf"));
        Files.writeString(work.resolve("nginx.conf"), template.replace("@PORT@", String.valueOf(port)));
        return command();
    }

    private List<String> command(String... more) {
        List<String> command = new ArrayList<>(List.of("/usr/sbin/nginx", "-p", work.toString()));
        command.addAll(words("-c nginx.conf -e stderr"));
        command.addAll(List.of(more));
        return command;
    }

    @Override
    boolean isReady() throws IOException {
        return super.isReady() && workers().size() == 2;
    }

    @Override
    public long load(Duration duration) throws IOException {
        SocketFactory tls = trustingTheServer();
        return Clients.run(duration, number -> session(tls, number), this::reload);
    }

    private int session(SocketFactory tls, int number) throws IOException {
        sessions.readLock().lock();
        try (TextConnection web = new TextConnection(tls, port)) {
            for (int request = 0; request < FILES; request++) {
                int file = (number + request) % FILES;
                assertThat(web.get("/" + file + ".txt")).isEqualTo(CONTENTS.get(file));
            }
            return FILES;
        } finally {
            sessions.readLock().unlock();
        }
    }

    private void reload() throws IOException {
        sessions.writeLock().lock();
        try {
            List<ProcessHandle> retiring = workers();
            run(command("-s", "reload"));
            Awaitility.await("new workers")
                    .atMost(PATIENCE)
                    .pollInterval(Duration.ofMillis(20))
                    .until(() -> retiring.stream().noneMatch(ProcessHandle::isAlive));
            assertThat(workers()).hasSize(2);
        } finally {
            sessions.writeLock().unlock();
        }
    }

    private List<ProcessHandle> workers() throws IOException {
        long master = Long.parseLong(Files.readString(work.resolve("nginx.pid")).strip());
        return ProcessHandle.of(master).orElseThrow().children().toList();
    }

    private SocketFactory trustingTheServer() throws IOException {
        try (InputStream in = Files.newInputStream(work.resolve("certificate.pem"))) {
            KeyStore trusted = KeyStore.getInstance(KeyStore.getDefaultType());
            trusted.load(null, null);
            trusted.setCertificateEntry(
                    "nginx", CertificateFactory.getInstance("X.509").generateCertificate(in));
            TrustManagerFactory trust = TrustManagerFactory.getInstance(TrustManagerFactory.getDefaultAlgorithm());
            trust.init(trusted);
            SSLContext context = SSLContext.getInstance("TLS");
            context.init(null, trust.getTrustManagers(), null);
            return context.getSocketFactory();
        } catch (GeneralSecurityException e) {
            throw new AssertionError(e);
        }
    }
}
