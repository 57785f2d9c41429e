package dev.forensics.tests.workloads;

import java.nio.file.Path;
import java.util.List;

/** uWSGI's workers take turns to accept, by a priority-inheritance mutex in shared memory. Each serves one client. */
public final class Uwsgi extends DigestServer {
    public Uwsgi(Path work) {
        super(work);
    }

    @Override
    public List<String> prepare() {
        return List.of(
                "/usr/bin/uwsgi-core",
                "--plugin=python3",
                "--master",
                "--processes=6",
                "--thunder-lock",
                "--die-on-term",
                "--disable-logging",
                "--http11-socket=127.0.0.1:" + port,
                "--socket-timeout=" + PATIENCE.toSeconds(),
                "--wsgi-file=" + source("application.py"));
    }
}
