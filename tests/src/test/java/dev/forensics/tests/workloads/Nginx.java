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
import java.util.stream.Stream;
import javax.net.SocketFactory;
import javax.net.ssl.SSLContext;
import javax.net.ssl.TrustManagerFactory;
import org.awaitility.Awaitility;

/** nginx with two workers that serve, limit and compress files over TLS. Under load it is reloaded again and again. */
final class Nginx extends LoadedServer {
    private static final int FILES = 20;
    private static final List<String> CONTENTS = IntStream.range(0, FILES)
            .mapToObj(file -> IntStream.range(0, 10 + 20 * file * file)
                    .mapToObj(String::valueOf)
                    .collect(Collectors.joining(" ")))
            .toList();

    /** A retiring worker closes its idle connections, so no session may span a reload. */
    private final ReadWriteLock sessions = new ReentrantReadWriteLock(true);

    private final List<String> command = new ArrayList<>();

    Nginx(Path work) {
        super(work);
    }

    @Override
    public List<String> prepare() throws IOException {
        command.addAll(preparePool("nginx-tls"));
        for (int file = 0; file < FILES; file++) {
            Files.writeString(work.resolve("site/" + file + ".txt"), CONTENTS.get(file));
        }
        return List.copyOf(command);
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
            assertThat(web.getLast("/large")).isEqualTo(Files.readString(work.resolve("site/large")));
            assertThat(web.wasPacked()).isTrue();
            return FILES + 1;
        } finally {
            sessions.readLock().unlock();
        }
    }

    private void reload() throws IOException {
        sessions.writeLock().lock();
        try {
            List<ProcessHandle> retiring = workers();
            run(Stream.concat(command.stream(), Stream.of("-s", "reload")).toList());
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
