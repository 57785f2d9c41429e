package dev.forensics.tests.workloads;

import java.nio.file.Path;
import java.util.Locale;
import java.util.stream.Stream;

/** The services whose workers are processes that share memory. */
public enum KnownPools {
    NGINX,
    APACHE,
    PHP_FPM,
    UWSGI,
    POSTGRES;

    /** Those that bin/test-long picks, else all. */
    public static Stream<KnownPools> chosen() {
        return Workloads.chosen(Stream.of(values()));
    }

    public LoadedServer in(Path work) {
        return switch (this) {
            case NGINX -> new Nginx(work);
            case APACHE, UWSGI -> new WebPool(toString(), work);
            case PHP_FPM -> new PhpFpm(work);
            case POSTGRES -> new AnalyticPostgres(work);
        };
    }

    @Override
    public String toString() {
        return name().toLowerCase(Locale.ROOT).replace('_', '-');
    }
}
