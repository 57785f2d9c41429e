package dev.forensics.tests.workloads;

import java.nio.file.Path;
import java.util.Locale;

/** The services that are known to record and replay. */
public enum KnownServers {
    REDIS,
    NGINX,
    MEMCACHED,
    POSTGRES,
    PYTHON,
    NODE,
    JVM,
    GO;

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
        };
    }

    @Override
    public String toString() {
        return name().toLowerCase(Locale.ROOT);
    }
}
