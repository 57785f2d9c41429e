package dev.forensics.tests.daemon;

import static dev.forensics.tests.daemon.RunningDaemon.replayFaithfully;
import static dev.forensics.tests.daemon.Workbench.awaitEnd;
import static dev.forensics.tests.daemon.Workbench.join;
import static dev.forensics.tests.daemon.Workbench.until;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import com.fasterxml.jackson.databind.JsonNode;
import dev.forensics.linux.abi.Signals;
import dev.forensics.linux.sys.Kernel;
import dev.forensics.replay.ReplayResult;
import dev.forensics.trace.incident.IncidentFile;
import dev.forensics.trace.manifest.Manifest;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** One daemon for all of these. Each test has service names of its own. */
class DaemonTest {
    private static final String DEFAULTS =
            "defaults: {window: 60s, checkpoint-interval: 1s, " + RunningDaemon.EXACT + "}\n";
    private static final List<String> NOBODY = List.of("setpriv", "--reuid=65534", "--regid=65534", "--clear-groups");
    private static final String COUNT_TOGETHER = """
            import mmap, os, time
            shared = mmap.mmap(-1, 4096)
            os.fork() and os.fork()
            while True:
                shared[0] = (shared[0] + 1) % 256
                time.sleep(0.002)
            """;

    private static Workbench bench;
    private static RunningDaemon daemon;
    private static RunningPrometheus prometheus;

    @BeforeAll
    static void start(@TempDir Path directory) throws Exception {
        bench = new Workbench(directory);
        daemon = new RunningDaemon(bench, List.of(), DEFAULTS);
        prometheus = new RunningPrometheus(bench, daemon);
    }

    @AfterEach
    void reset() throws Exception {
        bench.endAllBut(daemon.process, prometheus.process);
        daemon.reload(DEFAULTS);
    }

    @AfterAll
    static void stop() throws Exception {
        bench.close();
    }

    /** On a busy machine a program may begin in a gap, so the script waits until it is recorded. */
    private static void runScript(String service, String script) throws Exception {
        long checkpoints = daemon.service(service).path("checkpoints").asLong();
        Process shell = bench.start(join(daemon.launcher(service), "sh", "-c", "read go; " + script));
        until(
                "its first checkpoint",
                () -> daemon.service(service).path("checkpoints").asLong() > checkpoints);
        daemon.awaitRecording(service, shell.pid());
        shell.getOutputStream().close();
        awaitEnd(shell);
    }

    private static String get(String url) throws Exception {
        return bench.run(List.of("curl", "-qsS", "--noproxy", "*", url)).output();
    }

    private static String id(JsonNode incident) {
        return incident.get("id").asText();
    }

    @Test
    void redisIsReplayedFromMidRunAfterASegfaultAndAfterAKill() throws Exception {
        daemon.reload(DEFAULTS + "services: {crashing: {window: 3s}, killed: {window: 3s}}");
        RedisProcess crashing = new RedisProcess(bench, daemon.launcher("crashing"));
        RedisProcess killed = new RedisProcess(bench, daemon.launcher("killed"));
        crashing.startLoad();
        killed.startLoad();
        for (String service : List.of("crashing", "killed")) {
            until(
                    "the window has moved on",
                    () -> daemon.service(service).get("checkpoints").asInt() >= 8);
        }
        crashing.ask("DEBUG", "SEGFAULT");
        killed.process.destroyForcibly();
        assertThat(awaitEnd(crashing.process)).isEqualTo(139);

        for (var expected :
                Map.of("crashing", Signals.SIGSEGV, "killed", Signals.SIGKILL).entrySet()) {
            JsonNode incident = daemon.awaitIncident(expected.getKey());
            assertThat(incident.get("signal").asText()).isEqualTo(Signals.name(expected.getValue()));
            ReplayResult replay = replayFaithfully(incident);
            assertThat(replay.fromStart()).isFalse();
            assertThat(replay.checkpointsVerified()).isPositive();
            assertThat(replay.events()).isGreaterThan(1000);
            assertThat(replay.end().code()).isEqualTo(expected.getValue());
        }
    }

    @Test
    void aServingRedisIsAttachedDetachedAttachedAgainAndKilled() throws Exception {
        RedisProcess redis = new RedisProcess(bench, List.of());
        String attach = "/services/attached/attach?pid=" + redis.process.pid();
        redis.increment(1000);
        assertThat(daemon.ask("POST", attach).json().at("/pids/0").asLong()).isEqualTo(redis.process.pid());
        redis.increment(1000);
        assertThat(daemon.ask("POST", attach.replace("attached", "rival")).body())
                .contains("already recorded as attached");

        JsonNode detached = daemon.ask("POST", "/services/attached/detach").json();
        assertThat(detached.get("state").asText()).isEqualTo("detached");
        redis.increment(1000);
        assertThat(daemon.service("attached").get("events")).isEqualTo(detached.get("events"));

        daemon.ask("POST", attach).json();
        daemon.awaitRecording("attached", redis.process.pid());
        redis.increment(5000);
        assertThat(redis.ask("GET", "count")).isEqualTo("8000");
        redis.process.destroyForcibly();
        assertThat(replayFaithfully(daemon.awaitIncident("attached")).events()).isGreaterThan(5000);
    }

    @Test
    void aSpinningAndAHungProgramGiveSnapshots() throws Exception {
        Map<String, String> scripts = Map.of("spinning", "while :; do :; done", "hung", "read never");
        for (var script : scripts.entrySet()) {
            Process process = bench.start(join(
                    daemon.launcher(script.getKey()), "sh", "-c", ": >" + script.getKey() + "; " + script.getValue()));
            until("its loop begins", () -> Files.exists(bench.directory.resolve(script.getKey())));
            JsonNode incident = daemon.snapshot(script.getKey());
            process.destroy();
            assertThat(awaitEnd(process)).isEqualTo(143);
            assertThat(incident.get("trigger").asText()).isEqualTo("snapshot");
            assertThat(replayFaithfully(incident).checkpointsVerified()).isPositive();
        }
    }

    @Test
    void crashesAndChosenExitCodesAreIncidentsAndStopsAreNot() throws Exception {
        daemon.reload(
                DEFAULTS
                        + "services: {picky: {exit-codes: [7]}, unmoved: {exit-codes: []}, parent: {record-after-trigger: 30s}}");
        runScript("calm", "grep -q absent /dev/null; exit 143");
        runScript("unmoved", "exit 7");
        runScript("calm", "kill -TERM $$");
        runScript("calm", "sh -c 'kill -USR1 $$'; true");
        runScript("alarmed", "kill -ALRM $$");
        runScript("picky", "sh -c 'exit 7'; true");
        runScript("parent", "sh -c 'kill -SEGV $$'; sleep 0.5; /bin/true; /bin/true; :");

        assertThat(daemon.awaitIncident("alarmed").get("signal").asText()).isEqualTo("SIGALRM");
        assertThat(daemon.awaitIncident("picky").get("exit_code").asInt()).isEqualTo(7);
        try (IncidentFile file = IncidentFile.open(
                Path.of(daemon.awaitIncident("parent").get("path").asText()))) {
            assertThat(Manifest.decode(file.manifest()).processes())
                    .anyMatch(process -> process.executable().endsWith("/true"));
        }
        assertThat(daemon.incidents("calm")).isEmpty();
        assertThat(daemon.incidents("unmoved")).isEmpty();
    }

    @Test
    void aReloadSelectsWhatRunsAndFollowsRestarts() throws Exception {
        Path shell = Files.copy(Path.of("/bin/sh"), bench.directory.resolve("server"));
        List<String> server = List.of(shell.toString(), "-c", "sleep 120; true");
        Process first = bench.start(server);
        Process worker = bench.start(List.of("sh", "-c", "read never"));
        Files.writeString(bench.directory.resolve("worker.pid"), worker.pid() + "\n");
        until("the child runs", () -> first.children().findAny().isPresent());
        String services = "services:\n  server: {executable: ./server}\n  worker: {pid-file: worker.pid}\n";
        daemon.reload(DEFAULTS + services);
        daemon.awaitRecording(
                "server", first.pid(), first.children().findAny().orElseThrow().pid());
        daemon.awaitRecording("worker", worker.pid());

        assertThat(daemon.reload(DEFAULTS + "servises:"))
                .contains("forensics.yaml:5: servises: unknown key. Did you mean services?");
        bench.endAllBut(daemon.process, prometheus.process, worker);
        daemon.awaitRecording("server", bench.start(server).pid());

        daemon.reload(
                "defaults: {window: 10s, " + RunningDaemon.EXACT + "}\nservices: {worker: {pid-file: worker.pid}}");
        assertThat(daemon.service("server").isMissingNode()).isTrue();
        daemon.awaitRecording("worker", worker.pid());
        replayFaithfully(daemon.snapshot("worker"));
        assertThat(daemon.incidents("server")).isEmpty();
    }

    @Test
    void aTrialLeavesNothingBehind() throws Exception {
        RedisProcess redis = new RedisProcess(bench, List.of());
        daemon.ask("POST", "/services/trial/attach?trial=true&pid=" + redis.process.pid())
                .json();
        daemon.awaitRecording("trial");
        redis.increment(1000);
        assertThat(daemon.ask("POST", "/services/trial/trial-end", "-o", "trial.incident")
                        .status())
                .isEqualTo(200);
        assertThat(replayFaithfully(bench.directory.resolve("trial.incident")).events())
                .isGreaterThan(1000);
        assertThat(redis.ask("GET", "count")).isEqualTo("1000");
        assertThat(daemon.service("trial").isMissingNode()).isTrue();
        assertThat(daemon.incidents("trial")).isEmpty();
        until(
                "the scratch files are gone",
                () -> daemon.data.resolve("scratch").toFile().list().length == 0);
    }

    @Test
    void anotherUserReachesOnlyWhatIsTheirs() throws Exception {
        assumeTrue(Kernel.call(Kernel.Call.GETEUID) == 0, "becoming another user takes root");
        Process ours = bench.start(join(daemon.launcher("ours"), "sh", "-c", "read never"));
        Path output = bench.directory.resolve("theirs.out");
        Process theirs = bench.start(join(NOBODY, "sh", "-c", "echo; read never"), output);
        until("it has changed its user", () -> Files.size(output) > 0);
        daemon.awaitRecording("ours", ours.pid());
        JsonNode secret = daemon.snapshot("ours");

        assertThat(daemon.askAs(NOBODY, "POST", "/services/x/attach?pid=" + prometheus.process.pid())
                        .status())
                .isEqualTo(403);
        assertThat(daemon.askAs(NOBODY, "POST", "/services/ours/attach?pid=" + theirs.pid())
                        .status())
                .isEqualTo(403);
        assertThat(daemon.askAs(NOBODY, "POST", "/services/ours/snapshot").status())
                .isEqualTo(404);
        assertThat(daemon.askAs(NOBODY, "POST", "/services/ours/detach").status())
                .isEqualTo(404);
        assertThat(daemon.askAs(NOBODY, "GET", "/incidents/" + id(secret) + "/content")
                        .status())
                .isEqualTo(404);
        assertThat(daemon.askAs(NOBODY, "DELETE", "/incidents/" + id(secret)).status())
                .isEqualTo(404);
        assertThat(bench.run(join(NOBODY, "cat", secret.get("path").asText())).output())
                .contains("Permission denied");

        daemon.askAs(NOBODY, "POST", "/services/theirs/attach?pid=" + theirs.pid())
                .json();
        JsonNode own = daemon.askAs(NOBODY, "POST", "/services/theirs/snapshot").json();
        assertThat(daemon.askAs(NOBODY, "GET", "/incidents").json().get("incidents"))
                .containsExactly(own);
        assertThat(daemon.askAs(NOBODY, "GET", "/status").json().findValuesAsText("name"))
                .contains("theirs")
                .doesNotContain("ours");
        assertThat(daemon.askAs(NOBODY, "GET", "/incidents/latest/content", "-o", "/dev/null")
                        .status())
                .isEqualTo(200);
        assertThat(daemon.log()).containsPattern("uid 65534 .* exported " + id(own));
    }

    @Test
    void aProgramThatItsUserMayNotReadRunsUnrecorded() throws Exception {
        assumeTrue(Kernel.call(Kernel.Call.GETEUID) == 0, "becoming another user takes root");
        Path launcher = Files.copy(
                Workbench.HOME.resolve("src/agent/target/native/forensics-launch"), bench.directory.resolve("launch"));
        Path program = Files.copy(Path.of("/bin/echo"), bench.directory.resolve("unreadable"));
        Files.setPosixFilePermissions(launcher, PosixFilePermissions.fromString("rwxr-xr-x"));
        Files.setPosixFilePermissions(program, PosixFilePermissions.fromString("rwx--x--x"));
        assertThat(bench.run(join(
                        NOBODY,
                        "./launch",
                        "run",
                        "--socket",
                        "control.sock",
                        "--service",
                        "unreadable",
                        "--",
                        "./unreadable",
                        "ran")))
                .isEqualTo(new Workbench.Result(0, "ran"));
        JsonNode service = daemon.service("unreadable");
        assertThat(service.get("checkpoints").asInt()).isZero();
        assertThat(service.get("problem").asText()).contains("may not be read");
    }

    @Test
    void aCrashLoopIsLimitedAndEachStoredIncidentIsHandedOn() throws Exception {
        daemon.reload(DEFAULTS + "incidents: {max-per-signature: 2, on-incident: [cp, '{path}', '" + bench.directory
                + "/{id};{signal}']}");
        for (int crashes = 1; crashes <= 4; crashes++) {
            int expected = crashes;
            runScript("loop", "kill -SEGV $$");
            until(
                    "crash " + crashes + " is counted",
                    () -> daemon.incidents("loop").stream()
                                    .mapToInt(incident ->
                                            1 + incident.get("repeats").asInt())
                                    .sum()
                            == expected);
        }
        List<JsonNode> stored = daemon.incidents("loop");
        assertThat(stored)
                .extracting(incident -> incident.get("repeats").asInt())
                .containsExactly(2, 0);
        for (JsonNode incident : stored) {
            until(
                    "the command has run",
                    () -> daemon.log().contains("on-incident succeeded for " + id(incident) + "\n"));
            assertThat(bench.directory.resolve(id(incident) + ";SIGSEGV"))
                    .hasSameBinaryContentAs(Path.of(incident.get("path").asText()));
        }
    }

    @Test
    void retentionSparesOnlyWhatIsPinned() throws Exception {
        daemon.awaitRecording(
                "kept",
                bench.start(join(daemon.launcher("kept"), "sh", "-c", "read never"))
                        .pid());
        String pinned = id(daemon.snapshot("kept"));
        JsonNode unpinned = daemon.snapshot("kept");
        daemon.ask("PUT", "/incidents/" + pinned + "/pin").json();

        daemon.reload(DEFAULTS + "incidents: {max-total-size: 1M}");
        assertThat(daemon.incidents("kept")).extracting(DaemonTest::id).containsExactly(pinned);
        assertThat(Path.of(unpinned.get("path").asText())).doesNotExist();
        assertThat(daemon.ask("POST", "/services/kept/snapshot").body()).contains("max-total-size leaves no room");

        daemon.reload(DEFAULTS + "incidents: {min-free-space: 1000T}");
        assertThat(daemon.ask("POST", "/services/kept/snapshot").body()).contains("min-free-space leaves no room");

        daemon.reload(DEFAULTS);
        daemon.snapshot("kept");
        until("the snapshot expires", () -> {
            daemon.reload(DEFAULTS + "incidents: {max-age: 1s}");
            return daemon.incidents("kept").size() == 1;
        });
        // Or a sweep could take it as soon as it is unpinned.
        daemon.reload(DEFAULTS);
        assertThat(daemon.ask("DELETE", "/incidents/" + pinned).body()).contains("is pinned");
        daemon.ask("DELETE", "/incidents/" + pinned + "/pin").json();
        daemon.ask("DELETE", "/incidents/" + pinned).json();
        assertThat(daemon.incidents("kept")).isEmpty();
    }

    @Test
    void prometheusScrapesCleanMetricsAndTcpOffersNoControl() throws Exception {
        runScript("measured", "perl -e 'syscall 1000'; kill -ABRT $$");
        daemon.awaitIncident("measured");
        String base = "http://" + daemon.address();
        String metrics = get(base + "/metrics");
        Files.writeString(bench.directory.resolve("metrics.txt"), metrics + "\n");
        assertThat(bench.run(List.of("sh", "-c", "promtool check metrics <metrics.txt")))
                .isEqualTo(new Workbench.Result(0, ""));
        assertThat(metrics.lines()).allMatch(line -> line.startsWith("#") || line.startsWith("forensics_"));
        assertThat(metrics.lines().filter(line -> line.startsWith("# TYPE ")))
                .map(line -> line.substring("# TYPE forensics_".length()))
                .contains(
                        "recording gauge",
                        "in_gap gauge",
                        "window_seconds gauge",
                        "groups gauge",
                        "exact_share gauge",
                        "serial_share gauge",
                        "parallel_runs_total counter",
                        "estimated_slowdown gauge",
                        "recorded_seconds_total counter",
                        "delay_seconds_total counter",
                        "observed_events_total counter",
                        "lost_events_total counter",
                        "observed_stretches_total counter",
                        "events_total counter",
                        "event_bytes_total counter",
                        "gaps_total counter",
                        "checkpoint_pause_seconds histogram",
                        "token_wait_seconds histogram",
                        "unknown_calls_total counter",
                        "incidents_total counter",
                        "incidents_dropped_total counter",
                        "disk_bytes gauge",
                        "disk_free_bytes gauge",
                        "on_incident_failures_total counter",
                        "config_last_reload_successful gauge");
        assertThat(metrics)
                .contains(
                        "forensics_events_total{path=\"rewritten\",service=\"measured\"",
                        "forensics_events_total{path=\"trapped\",service=\"measured\"",
                        "forensics_gaps_total{cause=\"buffer_full\",service=\"measured\"",
                        "forensics_incidents_dropped_total{reason=\"rate_limit\",service=\"measured\"",
                        "forensics_observed_stretches_total{reason=\"token_budget\",service=\"measured\"",
                        "forensics_disk_bytes{kind=\"rings\"");
        for (String file : List.of("config/alerts.yml", "config/dashboard.json")) {
            assertThat(Pattern.compile("forensics_\\w+")
                            .matcher(Files.readString(Workbench.HOME.resolve(file)))
                            .results())
                    .as("the metrics that " + file + " uses")
                    .isNotEmpty()
                    .allSatisfy(name -> assertThat(metrics).containsPattern("(?m)^" + name.group() + "[{ ]"));
        }
        prometheus.awaitValue("forensics_incidents_total{service='measured',trigger='signal'}", 1);
        assertThat(get(base + "/health")).contains("UP");
        assertThat(get(base + "/incidents")).contains("not found");
    }

    @Test
    void theControlApiKeepsItsFields() throws Exception {
        runScript("described", "kill -SEGV $$");

        assertThat(daemon.awaitIncident("described").fieldNames())
                .toIterable()
                .contains(
                        "id",
                        "service",
                        "path",
                        "time",
                        "trigger",
                        "signal",
                        "pid",
                        "bytes",
                        "seconds",
                        "pinned",
                        "signature",
                        "repeats",
                        "owner",
                        "follow_up");
        assertThat(daemon.ask("GET", "/status").json().fieldNames())
                .toIterable()
                .contains("version", "pid", "data_dir", "listen", "disk_bytes", "services");
    }

    @Test
    void aTreeThatSharesMemoryIsAttachedAsOne() throws Exception {
        Process parent = bench.start(List.of("python3", "-c", COUNT_TOGETHER));
        until("the children run", () -> parent.children().count() == 2);
        daemon.ask("POST", "/services/tree/attach?pid=" + parent.pid()).json();
        daemon.awaitRecording(
                "tree", parent.children().mapToLong(ProcessHandle::pid).toArray());

        assertThat(replayFaithfully(daemon.snapshot("tree")).checkpointsVerified())
                .isPositive();
    }

    @Test
    void aStartThatCannotWorkGetsOneLine() throws Exception {
        List<String> command = List.of(Workbench.HOME + "/bin/forensicsd");
        Files.writeString(bench.directory.resolve("bad.yaml"), "defaults:\n  windw: 5m\n");
        assertThat(bench.run(join(command, "--config", "bad.yaml", "--check-config")))
                .isEqualTo(new Workbench.Result(
                        2, "forensicsd: bad.yaml:2: defaults.windw: unknown key. Did you mean window?"));
        Workbench.Result second = bench.run(join(command, "--config", "forensics.yaml"));
        assertThat(second.status()).isEqualTo(2);
        assertThat(second.output()).hasLineCount(1).contains("another forensicsd is using");
    }
}
