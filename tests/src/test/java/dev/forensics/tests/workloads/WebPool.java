package dev.forensics.tests.workloads;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/** One of tests/workloads/pools, with a connection for each request. A page must stay what it was when it got ready. */
class WebPool extends LoadedServer {
    private static final int SMALL_REQUESTS = 10;

    private final String name;
    private final Map<String, String> pages = new ConcurrentHashMap<>();

    WebPool(String name, Path work) {
        super(work);
        this.name = name;
    }

    @Override
    public List<String> prepare() {
        return preparePool(name);
    }

    /** The request must succeed. */
    String fetch(String page) throws IOException {
        try (TextConnection web = new TextConnection(port)) {
            return web.getLast("/" + page);
        }
    }

    private void check(String page) throws IOException {
        String body = fetch(page);
        assertThat(body).isNotEmpty().isEqualTo(pages.computeIfAbsent(page, first -> body));
    }

    @Override
    public void awaitReady() {
        super.awaitReady();
        try {
            check("small");
            check("large");
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    @Override
    public long load(Duration duration) throws IOException {
        return Clients.run(duration, number -> {
            for (int request = 0; request < SMALL_REQUESTS; request++) {
                check("small");
            }
            check("large");
            return SMALL_REQUESTS + 1;
        });
    }
}
