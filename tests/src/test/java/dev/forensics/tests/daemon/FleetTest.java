package dev.forensics.tests.daemon;

import static dev.forensics.tests.daemon.RunningSeaweed.BUCKET;
import static dev.forensics.tests.daemon.RunningSeaweed.environment;
import static dev.forensics.tests.daemon.Workbench.join;
import static dev.forensics.tests.daemon.Workbench.until;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.forensics.tests.cli.BashSession;
import dev.forensics.tests.cli.BashSession.Result;
import dev.forensics.tests.support.Native;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.ForkJoinPool;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;
import org.junit.jupiter.api.io.TempDir;

/** The daemon and the commands against SeaweedFS. */
@EnabledIfSystemProperty(
        named = "forensics.fleet",
        matches = "true",
        disabledReason = "it needs a real store; bin/test-fleet runs it")
class FleetTest {
    private static final int MIB = 1 << 20;
    private static final String ROOT = "s3://" + BUCKET + "/";
    private static final Path FIXTURE = Workbench.HOME.resolve("tests/fixtures/format-2.incident");

    private static Workbench storeBench;
    private static RunningSeaweed store;

    private Workbench bench;
    private BashSession shell;
    private String publicKey;

    @BeforeAll
    static void startStore(@TempDir Path directory) throws Exception {
        storeBench = new Workbench(directory);
        store = new RunningSeaweed(storeBench);
    }

    @AfterAll
    static void stopStore() throws Exception {
        storeBench.close();
    }

    @BeforeEach
    void makeKeys(@TempDir Path directory) throws Exception {
        bench = new Workbench(directory);
        shell = new BashSession(directory);
        publicKey = shell.run("age-keygen -o key && age-keygen -o other && age-keygen -y key")
                .succeeded()
                .out()
                .strip();
    }

    @AfterEach
    void stop() throws Exception {
        bench.close();
    }

    private static String command(int port, String user, String secret, String arguments) {
        return String.join(" ", environment(port, user, secret)) + " forensics " + arguments;
    }

    private Result analyst(String arguments) throws Exception {
        return shell.run(command(store.port, "analyst", "analyst-secret", arguments));
    }

    private String configuration(String url, int port, String more) {
        return """
                defaults: {%s}
                incidents:
                  encrypt-to: [%s]
                  upload: {url: '%s', endpoint: 'http://127.0.0.1:%d'}
                  %s
                """.formatted(RunningDaemon.EXACT, publicKey, url, port, more);
    }

    private RunningDaemon node(int port, String configuration) throws Exception {
        return new RunningDaemon(bench, environment(port, "node", "node-secret"), configuration);
    }

    private JsonNode crashLarge(RunningDaemon daemon) throws Exception {
        shell.run("head -c 24M /dev/urandom >random").succeeded();
        bench.run(join(
                daemon.launcher("shop"),
                "/usr/bin/python3",
                "-IS",
                "-c",
                "import mmap; f = open('random', 'rb'); kept = mmap.mmap(f.fileno(), 0, mmap.MAP_PRIVATE); "
                        + EncryptionTest.CRASH[3]));
        JsonNode incident = daemon.awaitIncident("shop");
        assertThat(incident.get("bytes").asLong()).isGreaterThan(24 * MIB);
        return incident;
    }

    private static JsonNode uploads(RunningDaemon daemon) throws Exception {
        return daemon.ask("GET", "/status").json().get("upload");
    }

    private static String awaitUpload(RunningDaemon daemon) throws Exception {
        until("the upload", () -> daemon.incidents("shop").get(0).get("url").isTextual());
        return daemon.incidents("shop").get(0).get("url").asText();
    }

    private static void awaitProblem(RunningDaemon daemon, String text) throws Exception {
        until(text, () -> uploads(daemon).get("problem").asText().contains(text));
        assertThat(daemon.log().lines().filter(line -> line.contains(text))).hasSize(1);
        assertThat(daemon.log()).doesNotContain("Exception", "-secret");
    }

    private String metrics(RunningDaemon daemon) throws Exception {
        return bench.run(List.of("curl", "-qsS", "--noproxy", "*", "http://" + daemon.address() + "/metrics"))
                .output();
    }

    @Test
    void anIncidentArrivesAlthoughTheStoreIsDownAndTheDaemonIsKilled() throws Exception {
        int port = Native.freePort();
        String configuration = configuration(ROOT + "killed", port, "");
        RunningDaemon first = node(port, configuration);
        JsonNode incident = crashLarge(first);
        long bytes = incident.get("bytes").asLong();
        until("three tries", () -> metrics(first).matches("(?s).*\nforensics_upload_failures_total [3-9].*"));
        awaitProblem(first, "cannot reach the store at http://127.0.0.1:" + port);
        assertThat(metrics(first))
                .contains("forensics_upload_pending 1.0")
                .containsPattern("forensics_upload_lag_seconds [1-9]");
        assertThat(shell.run("forensics status --socket control.sock").out()).contains("1 pending", "cannot reach");

        try (StoreRelay relay = new StoreRelay(port, store.port)) {
            relay.stallsAt.set(20 * MIB);
            until("the third part hangs", () -> relay.sent.get() > 21 * MIB);
            assertThat(uploads(first).get("pending_bytes").asLong()).isEqualTo(bytes - 16 * MIB);
            bench.run(join(first.launcher("cart"), "sh", "-c", "exit 3"));
            first.awaitIncident("cart");
            first.process.destroyForcibly().waitFor();

            relay.stallsAt.set(Long.MAX_VALUE);
            long before = relay.sent.get();
            RunningDaemon second = node(port, configuration);
            String url = awaitUpload(second);
            until("the other upload", () -> uploads(second).get("pending").asInt() == 0);
            long other = second.incidents("cart").get(0).get("bytes").asLong();
            assertThat(relay.sent.get() - before - other).isBetween(bytes - 16 * MIB, bytes - 12 * MIB);

            String key = url.substring(ROOT.length());
            assertThat(Arrays.mismatch(
                            store.get(key),
                            Files.readAllBytes(Path.of(incident.get("path").asText()))))
                    .isEqualTo(-1);
            byte[] summary = store.get(key.replace(".incident.age", ".summary.json"));
            assertThat(new String(summary, StandardCharsets.UTF_8)).doesNotContain("hunter2", "random");
            String version = new ObjectMapper().readTree(summary).get("version").asText();
            assertThat(shell.run("readelf -n /usr/bin/python3").out()).contains("Build ID: " + version + "\n");
            JsonNode group = analyst("list --json --service shop " + ROOT + "killed")
                    .succeeded()
                    .json()
                    .at("/signatures/0");
            assertThat(group.get("signature")).isEqualTo(incident.get("signature"));
            assertThat(group.at("/versions/0").asText()).isEqualTo(version.substring(0, 12));
            assertThat(group.get("latest").asText()).isEqualTo(url);

            relay.breaksAt.set(7 * MIB);
            assertThat(shell.run(command(port, "analyst", "analyst-secret", "report --identity key " + url))
                            .succeeded()
                            .out())
                    .contains("KeyError", "hunter2");
            analyst("report --pending --redact --identity key " + url).succeeded();
            assertThat(new String(store.get(key.replace(".incident.age", ".redacted.json")), StandardCharsets.UTF_8))
                    .contains("KeyError")
                    .doesNotContain("hunter2");
        }
        assertThat(shell.temporaryFiles()).isEmptyDirectory();
    }

    @Test
    void anUploadThatTheStoreHasForgottenStartsOver() throws Exception {
        int port = Native.freePort();
        try (StoreRelay relay = new StoreRelay(port, store.port)) {
            relay.stallsAt.set(12 * MIB);
            String configuration = configuration(ROOT + "forgotten", port, "");
            RunningDaemon first = node(port, configuration);
            crashLarge(first);
            until("the second part hangs", () -> relay.sent.get() > 13 * MIB);
            first.process.destroyForcibly().waitFor();
            assertThat(store.admin
                            .listMultipartUploads(list -> list.bucket(BUCKET))
                            .uploads())
                    .isNotEmpty()
                    .allSatisfy(upload -> store.admin.abortMultipartUpload(
                            abort -> abort.bucket(BUCKET).key(upload.key()).uploadId(upload.uploadId())));
            // Nor does the daemon need its own facts about an incident that it cannot read.
            shell.run("rm data/catalog/*").succeeded();

            relay.stallsAt.set(Long.MAX_VALUE);
            analyst("verify --identity key " + awaitUpload(node(port, configuration)))
                    .succeeded();
        }
    }

    @Test
    void aDaemonThatIsSetUpWronglySaysSoAndLosesNothing() throws Exception {
        RunningDaemon daemon = new RunningDaemon(
                bench, environment(store.port, "", ""), configuration("s3://missing/p", store.port, "max-age: 1s"));
        bench.run(join(daemon.launcher("shop"), EncryptionTest.CRASH));
        daemon.awaitIncident("shop");
        awaitProblem(daemon, "found no credentials");

        String profile = "printf '[default]\\naws_access_key_id=node\\naws_secret_access_key=%s\\n' >aws-credentials";
        shell.run(profile.formatted("wrong-secret"));
        awaitProblem(daemon, "credentials (SignatureDoesNotMatch)");
        shell.run(profile.formatted("node-secret"));
        daemon.reload(configuration("s3://missing/p", store.port, "max-age: 1s"));
        awaitProblem(daemon, "bucket missing");

        daemon.reload(configuration(ROOT + "corrected", store.port, ""));
        analyst("verify --identity key " + awaitUpload(daemon)).succeeded();
        assertThat(uploads(daemon).get("problem").isNull()).isTrue();
    }

    @Test
    void retentionLetsTheUploadUnderWayFinish() throws Exception {
        int port = Native.freePort();
        try (StoreRelay relay = new StoreRelay(port, store.port)) {
            relay.gate.acquire();
            RunningDaemon daemon = node(port, configuration(ROOT + "evicted", port, ""));
            crashLarge(daemon);
            until("the upload begins", relay.gate::hasQueuedThreads);
            daemon.reload(configuration(ROOT + "evicted", port, "max-total-size: 1MiB"));
            until("it is deleted", () -> daemon.log().contains("because of max-total-size"));
            relay.gate.release();

            until("the upload ends", () -> daemon.log().matches("(?s).*(uploaded shop|had been uploaded).*"));
            assertThat(store.keys("evicted/")).hasSize(2);
            analyst("verify --identity key " + ROOT + store.keys("evicted/").get(0))
                    .succeeded();
        }
    }

    @Test
    void aCrashThatCannotBeStoredKeepsItsRingUntilItCan() throws Exception {
        String roomy = configuration(ROOT + "kept", store.port, "").replace("defaults: {", "defaults: {window: 2s, ");
        String full = roomy + "  min-free-space: 1000T\n";
        RunningDaemon first = node(store.port, full);
        bench.run(join(first.launcher("cart"), EncryptionTest.CRASH));
        until("a second try", () -> first.log().contains("cart: keeping the ring"));
        first.process.destroy();
        first.process.waitFor();

        RunningDaemon second = node(store.port, full);
        bench.run(join(second.launcher("shop"), EncryptionTest.CRASH));
        for (String service : List.of("shop", "cart")) {
            until("a second try", () -> second.log().contains(service + ": keeping the ring"));
        }
        second.reload(roomy);

        assertThat(second.awaitIncident("shop").get("trigger").asText()).isEqualTo("exit");
        for (String service : List.of("shop", "cart")) {
            String path = second.awaitIncident(service).get("path").asText();
            assertThat(analyst("replay --identity key " + path).succeeded().err())
                    .contains("KeyError: 'hunter2'");
        }
        until(
                "the rings are erased",
                () -> shell.run("find data/rings data/lost -type f").out().isEmpty());
    }

    /** Only a container gets such a name, so a ring is left under it for the daemon to seal. */
    @Test
    void aContainersIncidentIsUploadedListedAndFetched() throws Exception {
        RunningDaemon first = node(store.port, "defaults: {" + RunningDaemon.EXACT + "}");
        bench.run(join(first.launcher("shop"), EncryptionTest.CRASH));
        first.awaitIncident("shop");
        first.process.destroy();
        first.process.waitFor();
        String service = "dev~app@web-0";
        shell.run("mv data/rings/shop 'data/lost/1-0-" + service + "'").succeeded();

        RunningDaemon second = node(store.port, configuration(ROOT + "pods", store.port, ""));
        String id = second.awaitIncident(service).get("id").asText();
        until("the upload", () -> second.incidents(service).get(0).get("url").isTextual());
        String url = second.incidents(service).get(0).get("url").asText();
        assertThat(url)
                .startsWith(ROOT + "pods/dev~app/")
                .endsWith("/" + id + ".incident.age")
                .contains(service);
        assertThat(store.keys("pods/")).hasSize(2).contains(url.substring(ROOT.length()));

        JsonNode group = analyst("list --json --service dev~app " + ROOT + "pods")
                .succeeded()
                .json()
                .at("/signatures/0");
        assertThat(group.path("service").asText()).isEqualTo("dev~app");
        assertThat(group.path("latest").asText()).isEqualTo(url);
        assertThat(analyst("replay --identity key " + url).succeeded().err()).contains("KeyError: 'hunter2'");
        analyst("export " + url).succeeded();
        shell.run("cmp " + id + ".incident.age data/incidents/" + id + ".incident.age")
                .succeeded();

        analyst("report --pending --identity key " + ROOT + "pods/dev~app").succeeded();
        JsonNode listed = analyst(
                        "list --json --signature " + group.get("signature").asText() + " " + ROOT + "pods")
                .succeeded()
                .json()
                .at("/incidents/0");
        assertThat(listed.path("report").asText()).isEqualTo(url.replace(".incident.age", ".report.json.age"));
        analyst("delete " + url).succeeded();
        assertThat(store.keys("pods/")).isEmpty();
    }

    private byte[] encryptedFixture() throws Exception {
        shell.run("age -r " + publicKey + " -o fixture.age " + FIXTURE).succeeded();
        return Files.readAllBytes(bench.directory.resolve("fixture.age"));
    }

    private static byte[] damaged(byte[] whole) {
        byte[] damaged = whole.clone();
        damaged[whole.length - 99] ^= 1;
        return damaged;
    }

    @Test
    void eachFailureOfACommandGetsOneLine() throws Exception {
        byte[] encrypted = encryptedFixture();
        String url = ROOT + "lines/a.incident.age";
        store.put("lines/a.incident.age", encrypted);
        store.put("lines/damaged.incident.age", damaged(encrypted));
        store.put("lines/plain.incident", damaged(Files.readAllBytes(FIXTURE)));

        shell.run(command(store.port, "analyst", "wrong", "info " + url)).refusedWith("rejects the credentials");
        shell.run(command(store.port, "node", "node-secret", "info " + url)).refusedWith("denies access");
        shell.run(command(store.port, "", "", "info " + url)).refusedWith("found no credentials");
        shell.run(command(Native.freePort(), "analyst", "analyst-secret", "list " + ROOT))
                .refusedWith("cannot reach the store", "Connection refused");
        analyst("export " + ROOT).refusedWith("is a bucket, not an incident");
        shell.run("TMPDIR=missing " + command(store.port, "analyst", "analyst-secret", "info --identity key " + url))
                .refusedWith("cannot decrypt " + url + " to missing");
        analyst("list s3://missing/p").refusedWith("has no bucket missing");
        analyst("info " + ROOT + "lines/none.incident").refusedWith("there is no object " + ROOT + "lines/none");
        analyst("info --identity other " + url).refusedWith(url + " was not encrypted to this identity");
        analyst("info --identity key " + ROOT + "lines/damaged.incident.age")
                .refusedWith(ROOT + "lines/damaged.incident.age is damaged");
        analyst("info " + ROOT + "lines/plain.incident").refusedWith(ROOT + "lines/plain.incident is damaged");
        assertThat(shell.temporaryFiles()).isEmptyDirectory();
    }

    @Test
    void theCommandsTakeAUrl() throws Exception {
        String url = ROOT + "commands/a.incident.age";
        store.put("commands/a.incident.age", encryptedFixture());
        store.put("commands/a.summary.json", new byte[1]);
        store.put("commands/a.b.summary.json", new byte[1]);

        for (String command : List.of("replay", "events", "exceptions", "core -o core", "export")) {
            analyst(command + " --identity key " + url).succeeded();
        }
        assertThat(bench.directory.resolve("a.incident")).hasSameBinaryContentAs(FIXTURE);
        analyst("export " + url).succeeded();
        shell.run("cmp a.incident.age fixture.age").succeeded();
        analyst("trim --last 1s -o small.incident.age --identity key " + url).succeeded();
        shell.run("age -d -i key -o small.incident small.incident.age && forensics replay small.incident")
                .succeeded();
        analyst("delete " + url).succeeded();
        assertThat(store.keys("commands/")).containsExactly("commands/a.b.summary.json");
    }

    @Test
    void workersShareThePendingReports() throws Exception {
        byte[] encrypted = encryptedFixture();
        List.of("a", "b", "c", "taken").forEach(id -> store.put("shared/" + id + ".incident.age", encrypted));
        store.put("shared/plain.incident", Files.readAllBytes(FIXTURE));
        store.put("shared/taken.report.attempt-1", new byte[0]);
        String pending = "report --pending --json " + ROOT + "shared --identity key";

        List<BashSession.Running> workers = new ArrayList<>();
        for (int i = 0; i < 3; i++) {
            workers.add(shell.start(command(store.port, "analyst", "analyst-secret", pending)));
        }
        List<String> written = new ArrayList<>();
        for (BashSession.Running worker : workers) {
            worker.finish().succeeded().json().get("written").forEach(url -> written.add(url.asText()));
        }

        assertThat(written)
                .map(url -> url.substring((ROOT + "shared/").length()))
                .containsExactlyInAnyOrder(
                        "a.report.json.age", "b.report.json.age", "c.report.json.age", "plain.report.json");
        assertThat(store.keys("shared/")).hasSize(10);
        Files.write(bench.directory.resolve("report.age"), store.get("shared/a.report.json.age"));
        assertThat(shell.run("age -d -i key report.age").succeeded().json().get("summary"))
                .isNotNull()
                .isEqualTo(analyst("report --json " + FIXTURE).json().get("summary"));
        assertThat(analyst(pending).succeeded().json().get("written")).isEmpty();
        assertThat(shell.temporaryFiles()).isEmptyDirectory();
    }

    @Test
    void aBadIncidentStopsNoOtherAndIsGivenUp() throws Exception {
        byte[] encrypted = encryptedFixture();
        store.put("bad/good.incident.age", encrypted);
        store.put("bad/damaged.incident.age", damaged(encrypted));
        store.put("bad/text.incident", "no incident".getBytes(StandardCharsets.UTF_8));
        String pending = "report --pending --json " + ROOT + "bad --encrypt-to $(age-keygen -y other) --identity ";

        assertThat(analyst(pending + "other").json().get("failed")).hasSize(3);
        assertThat(store.keys("bad/")).hasSize(4).contains("bad/text.report.attempt-1");
        Result second = analyst(pending + "key");
        assertThat(second.status()).isOne();
        assertThat(second.json().get("written")).hasSize(1);
        assertThat(second.err().lines()).hasSize(3);
        assertThat(second.err()).contains(ROOT + "bad/text.incident is not a Forensics incident", "(attempt 2 of 3)");
        Files.write(bench.directory.resolve("report.age"), store.get("bad/good.report.json.age"));
        shell.run("age -d -i key report.age && age -d -i other report.age").succeeded();
        analyst(pending + "key");
        analyst(pending + "key");
        assertThat(analyst(pending + "key").succeeded().json().get("given_up")).hasSize(2);

        store.put("bad/damaged.incident.age", encrypted);
        assertThat(analyst(pending + "key --retry").json().get("written")).hasSize(1);
    }

    /** Puts a script before the real gdb, for a command that begins with what this returns. */
    private String withGdb(String script) throws Exception {
        Files.writeString(bench.directory.resolve("gdb"), "#!/bin/sh\n" + script + "\n");
        shell.run("chmod +x gdb").succeeded();
        return "PATH=$PWD:$PATH ";
    }

    @Test
    void aBrokenWorkerUsesUpNoAttempt() throws Exception {
        store.put("broken/a.incident.age", encryptedFixture());
        String pending =
                command(store.port, "analyst", "analyst-secret", "report --pending --identity key " + ROOT + "broken");

        shell.run(withGdb("exit 1") + pending).refusedWith("cannot write reports here", "install the gdb package");
        Result nowhere = shell.run("TMPDIR=missing " + pending);
        store.put("broken-large/a.incident", new byte[8 * MIB]);
        Result noRoom = shell.run("ulimit -f 4096; " + pending + "-large");
        assertThat(List.of(nowhere, noRoom)).allSatisfy(run -> {
            assertThat(run.status()).as(run.err()).isEqualTo(2);
            assertThat(run.err()).contains("a.incident", "set TMPDIR");
        });
        assertThat(store.keys("broken-large/")).hasSize(1);
        // The options are good for the worker, and gone when its child starts.
        Files.writeString(bench.directory.resolve("options"), "-Xss1m");
        String options = bench.directory.resolve("options").toString();
        shell.run(withGdb("rm " + options + "; exec /usr/bin/gdb \"$@\"") + "FORENSICS_JAVA_OPTS=@" + options + " "
                        + pending)
                .refusedWith("a new forensics process ends with status 1");
        assertThat(store.keys("broken/")).hasSize(1);

        Path outputs = bench.directory.resolve("outputs");
        shell.run(withGdb("readlink /proc/$PPID/fd/1 >" + outputs + "; exec /usr/bin/gdb \"$@\"") + pending)
                .succeeded();
        assertThat(outputs).as("where the report's process writes").content().startsWith("pipe:");
        assertThat(store.keys("broken/")).contains("broken/a.report.json.age").hasSize(2);
    }

    /** It prints the time, and holds only the result. */
    @Test
    void tenThousandIncidentsAreListed() throws Exception {
        ForkJoinPool pool = new ForkJoinPool(8);
        pool.submit(() -> IntStream.range(0, 10_000).parallel().forEach(i -> {
                    String stem = "many/s%d/SIGSEGV-%012x/v%d/host-%d_00ff00/s%1$d-20270101-%02d%02d%02d."
                            .formatted(i % 5, i % 20, i % 3, i % 500, i / 3600, i / 60 % 60, i % 60);
                    List.of("incident.age", "summary.json", "report.json.age")
                            .forEach(name -> store.put(stem + name, new byte[0]));
                }))
                .get();
        pool.shutdown();

        long startNs = System.nanoTime();
        JsonNode groups =
                analyst("list --json " + ROOT + "many").succeeded().json().get("signatures");
        System.out.printf("listed 10,000 incidents in %.1f s%n", (System.nanoTime() - startNs) / 1e9);

        assertThat(groups).hasSize(20).allSatisfy(group -> {
            assertThat(group.get("count").asInt()).isEqualTo(500);
            assertThat(group.get("hosts")).hasSize(25);
            assertThat(group.get("versions")).hasSize(3);
        });
        assertThat(groups.get(0).get("first_seen").asText()).isEqualTo("2027-01-01T00:00:19Z");
        assertThat(groups.get(0).get("last_seen").asText()).isEqualTo("2027-01-01T02:46:39Z");
    }
}
