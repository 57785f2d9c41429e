package dev.forensics.tests.workloads;

import java.nio.file.Path;
import java.util.Locale;
import java.util.stream.Stream;

/** The services that are known to record and replay. */
public enum KnownServers {
    REDIS,
    NGINX,
    MEMCACHED,
    POSTGRES,
    PYTHON,
    NODE,
    JVM,
    GO,
    ECHO,
    MARIADB;

    /** Those that use io_uring only if -Dforensics.workloads names them, as bin/test-long does. */
    public static Stream<KnownServers> ofThisRun() {
        return Stream.of(values()).filter(kind -> !kind.usesRings() || Workloads.isNamed(kind.toString()));
    }

    public boolean usesRings() {
        return this == ECHO || this == MARIADB;
    }

    public LoadedServer in(Path work) {
        return switch (this) {
            case REDIS -> new RedisServer(work);
            case NGINX -> new Nginx(work);
            case MEMCACHED -> new Memcached(work);
            case POSTGRES -> new Postgres(work);
            case PYTHON -> new DigestServer.Python(work);
            case NODE -> new DigestServer.Node(work);
            case JVM -> new DigestServer.Jvm(work);
            case GO -> new DigestServer.Go(work);
            case ECHO -> new EchoServer(work);
            case MARIADB -> new MariaDb(work);
        };
    }

    @Override
    public String toString() {
        return name().toLowerCase(Locale.ROOT);
    }
}
