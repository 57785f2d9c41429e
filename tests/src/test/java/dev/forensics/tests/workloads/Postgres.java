package dev.forensics.tests.workloads;

import static org.assertj.core.api.Assertions.assertThat;

import dev.forensics.linux.abi.Signals;
import dev.forensics.tests.support.Native;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.stream.Stream;

/** PostgreSQL under pgbench. It refuses to run as root, so root's tests run it as nobody. */
class Postgres extends LoadedServer {
    private static final boolean IS_ROOT = System.getProperty("user.name").equals("root");
    private static final String BOOKS = "select count(*), sum(delta) = (select sum(abalance) from pgbench_accounts)"
            + " and sum(delta) = (select sum(tbalance) from pgbench_tellers) from pgbench_history";

    private final Path programs = newestInstallation();
    private long transactions;

    Postgres(Path work) {
        super(work);
    }

    private static Path newestInstallation() {
        try (Stream<Path> versions = Files.list(Path.of("/usr/lib/postgresql"))) {
            return versions.max(Comparator.naturalOrder()).orElseThrow().resolve("bin");
        } catch (IOException e) {
            throw new AssertionError("Debian's postgresql package is missing", e);
        }
    }

    @Override
    public List<String> prepare() throws IOException {
        Files.createDirectory(work.resolve("data"));
        if (IS_ROOT) {
            run(words("chown nobody data"));
        }
        run(unprivileged("initdb -D data -U bench --auth=trust --no-sync --no-locale"));
        return unprivileged("postgres -D data -h 127.0.0.1 -c unix_socket_directories= -p " + port);
    }

    private List<String> unprivileged(String line) {
        String prefix = IS_ROOT ? "setpriv --reuid=nobody --regid=nogroup --clear-groups " : "";
        return words(prefix + programs + "/" + line);
    }

    List<String> client(String line, String... more) {
        List<String> command = new ArrayList<>(words(programs + "/" + line + " -h 127.0.0.1 -U bench -p " + port));
        command.addAll(List.of(more));
        return command;
    }

    @Override
    boolean isReady() {
        return Native.run(work, client("pg_isready -d postgres")).status() == 0;
    }

    @Override
    public void awaitReady() {
        super.awaitReady();
        run(client("pgbench --initialize --quiet", "postgres"));
        transactions = 0;
    }

    /** Each transaction moves money and leaves a row of history, so the books must balance afterwards. */
    @Override
    public long load(Duration duration) {
        long seconds = Math.max(1, duration.toSeconds());
        String report = run(client("pgbench --no-vacuum --client=4 --time=" + seconds, "postgres"));
        long count = Long.parseLong(report.replaceAll("(?s).*transactions actually processed: (\\d+).*", "$1"));
        transactions += count;
        assertThat(run(client("psql -X -At -d postgres", "-c", BOOKS)).strip())
                .isEqualTo(transactions == 0 ? "0|" : transactions + "|t");
        return count;
    }

    @Override
    public int stopSignal() {
        return Signals.SIGINT;
    }
}
