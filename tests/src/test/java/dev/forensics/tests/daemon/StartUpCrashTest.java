package dev.forensics.tests.daemon;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import com.fasterxml.jackson.databind.JsonNode;
import dev.forensics.linux.proc.ExecEvents;
import dev.forensics.linux.proc.ProcFiles;
import dev.forensics.tests.support.TestPrograms;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.MethodOrderer;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestMethodOrder;
import org.junit.jupiter.api.io.TempDir;

/**
 * Selected processes that fail as they start. A busy machine delays an attach, so only {@code bin/test-long starts}
 * holds it to 50 ms. The short form sees in the log that the watch has found the process.
 */
@TestMethodOrder(MethodOrderer.OrderAnnotation.class)
class StartUpCrashTest {
    private static final boolean IS_LONG_FORM =
            System.getProperty("forensics.workloads", "").contains("starts");
    private static final int MOST_CRASHES = 10;
    private static final Pattern FOUND_BY_WATCH = Pattern.compile("StartWatch: .* has \\[\\d+");
    private static final String OWN =
            "forensics-test-" + ProcessHandle.current().pid() + "-" + System.nanoTime();
    private static final String UNIT = OWN + ".service";
    private static final String SLICE = OWN + ".slice";
    private static final List<String> PROGRAMS = List.of("loop", "exit", "forking", "loader", "deployed", "contained");

    @TempDir
    static Path directory;

    private static Workbench bench;
    private static RunningDaemon daemon;
    private static Path program;

    @BeforeAll
    static void startDaemon() throws Exception {
        bench = new Workbench(directory);
        program = TestPrograms.build("fixtures/early_crash.c");
        StringBuilder services = new StringBuilder();
        for (String name : PROGRAMS) {
            services.append("  %s: {executable: %s/%1$s/server}\n".formatted(name, directory));
            if (!name.equals("deployed")) {
                install(name);
            }
        }
        daemon = new RunningDaemon(bench, List.of(), """
                defaults: {%s}
                log: [info, daemon.watch=trace]
                incidents: {rate-period: 0s}
                services:
                  unit: {unit: %s}
                  cgroup: {cgroup: /%s/jobs}
                  written: {pid-file: server.pid}
                  launched: {pid-file: launched.pid}
                %s""".formatted(RunningDaemon.EXACT, UNIT, OWN, services));
    }

    private static String install(String name) throws IOException {
        return Files.copy(
                        program, Files.createDirectory(directory.resolve(name)).resolve("server"))
                .toString();
    }

    @AfterEach
    void endPrograms() throws Exception {
        bench.endAllBut(daemon.process);
    }

    @AfterAll
    static void stopDaemon() throws Exception {
        bench.close();
    }

    private static String server(String name) {
        return directory.resolve(name).resolve("server").toString();
    }

    /** Returns the microseconds until the agent had arrived. */
    private static int crash(int status, String... command) throws Exception {
        Workbench.Result result = bench.run(List.of(command));
        assertThat(result.status()).as(result.output() + daemon.log()).isEqualTo(status);
        return Integer.parseInt(result.output());
    }

    private static void assertPrompt(String what, List<Integer> microseconds) {
        List<Integer> sorted = microseconds.stream().sorted().toList();
        int median = sorted.get(sorted.size() / 2);
        System.out.printf(
                "%s: attached after %.1f ms the first time, %.1f ms in the median and %.1f ms at most%n",
                what, microseconds.get(0) / 1e3, median / 1e3, sorted.get(sorted.size() - 1) / 1e3);
        if (IS_LONG_FORM) {
            assertThat(median).isLessThan(50_000);
        }
    }

    private static void crashInALoop(String service, Crash crash) throws Exception {
        List<Integer> delays = new ArrayList<>();
        int logged = daemon.log().length();
        // The daemon's scan may come before a watch that is resting, or that gets no CPU.
        while (delays.size() < (IS_LONG_FORM ? MOST_CRASHES : 2)
                || (delays.size() < MOST_CRASHES
                        && !FOUND_BY_WATCH
                                .matcher(daemon.log().substring(logged))
                                .find())) {
            delays.add(crash.run());
            Workbench.until(
                    "an incident for each crash",
                    () -> daemon.incidents(service).size() == delays.size());
        }
        assertThat(daemon.incidents(service))
                .allSatisfy(
                        incident -> assertThat(incident.get("signal").asText()).isEqualTo("SIGSEGV"));
        assertThat(daemon.log().substring(logged)).containsPattern(FOUND_BY_WATCH);
        assertPrompt(service, delays);
    }

    private interface Crash {
        int run() throws Exception;
    }

    @Test
    void eachCrashOfALoopLeavesAnIncident() throws Exception {
        crashInALoop("loop", () -> crash(139, server("loop"), "segv"));
    }

    @Test
    void aFailingExitCountsAtOnce() throws Exception {
        crash(3, server("exit"), "exit");
        assertThat(daemon.awaitIncident("exit").get("exit_code").asInt()).isEqualTo(3);
    }

    @Test
    void aDaemonThatForksAtOnceIsFound() throws Exception {
        assertThat(bench.run(List.of(server("forking"), "daemon")).status()).isZero();
        assertThat(daemon.awaitIncident("forking").get("signal").asText()).isEqualTo("SIGSEGV");
    }

    @Test
    void aProgramThatIsDeployedLaterIsNoticed() throws Exception {
        String server = install("deployed");
        crashInALoop("deployed", () -> {
            Files.delete(Path.of(server));
            return crash(139, Files.copy(program, Path.of(server)).toString(), "segv");
        });
    }

    /** First, because the watch stops heeding the connector once other tests' execs have used up its budget. */
    @Test
    @Order(1)
    void theSamePathInAnotherMountNamespaceIsNoticed() throws Exception {
        Optional<ExecEvents> connector = ExecEvents.open();
        connector.ifPresent(ExecEvents::close);
        assumeTrue(connector.isPresent(), "the process connector serves only the initial namespaces");
        assumeTrue(bench.run(List.of("unshare", "--mount", "true")).status() == 0, "mounting is not permitted");
        String script = "mount --bind \"$0\" \"$1\" && exec \"$1\" segv";
        crashInALoop(
                "contained",
                () -> crash(139, "unshare", "--mount", "sh", "-c", script, program.toString(), server("contained")));
    }

    @Test
    void aPidFileIsNoticedWhenItIsWritten() throws Exception {
        crashInALoop("written", () -> crash(139, program.toString(), "segv", "server.pid"));
    }

    @Test
    void aProcessInTheDynamicLoaderIsAttachedAndReplays() throws Exception {
        assertThat(bench.run(List.of("mkfifo", "slow.so")).status()).isZero();
        Process process = bench.start(List.of("env", "LD_PRELOAD=./slow.so", server("loader"), "segv"));
        daemon.awaitRecording("loader", process.pid());
        assertThat(ProcFiles.text((int) process.pid(), "maps")).doesNotContain("libc");
        Files.write(directory.resolve("slow.so"), new byte[0]);

        assertThat(Workbench.awaitEnd(process)).isEqualTo(139);
        assertThat(RunningDaemon.replayFaithfully(daemon.awaitIncident("loader"))
                        .endReplayed())
                .isTrue();
    }

    private static Path cgroupRoot() {
        Optional<Path> root = Stream.of("/sys/fs/cgroup", "/sys/fs/cgroup/unified")
                .map(Path::of)
                .filter(path -> Files.exists(path.resolve("cgroup.controllers")) && Files.isWritable(path))
                .findFirst();
        assumeTrue(root.isPresent(), "no cgroup v2 hierarchy is writable");
        return root.orElseThrow();
    }

    /** As systemd does it: the cgroup is made for each start, and a process under a name in parentheses sets it up. */
    private static int crashIn(Path cgroup) throws Exception {
        Files.createDirectories(cgroup);
        try {
            return crash(139, "sh", "-c", """
                    printf '(server)' > /proc/$$/comm
                    echo $$ > "$0/cgroup.procs"
                    i=0; while [ $i -lt 30000 ]; do i=$((i + 1)); done
                    while read -r line; do case $line in *forensics-agent*) exit 98; esac; done < /proc/$$/maps
                    exec "$1" segv
                    """, cgroup.toString(), program.toString());
        } finally {
            Files.delete(cgroup);
            Files.delete(cgroup.getParent());
        }
    }

    @Test
    void aUnitIsAttachedOnceItsSetUpIsOver() throws Exception {
        Path cgroup = cgroupRoot().resolve(SLICE).resolve(UNIT);
        crashInALoop("unit", () -> crashIn(cgroup));
    }

    @Test
    void aCgroupIsWatchedBeforeItExists() throws Exception {
        Path cgroup = cgroupRoot().resolve(OWN).resolve("jobs");
        crashInALoop("cgroup", () -> crashIn(cgroup));
    }

    @Test
    void theLauncherOfAUnitIsRecordedFromItsFirstInstruction() throws Exception {
        String launcher = Workbench.HOME + "/src/agent/target/native/forensics-launch";
        List<String> launch = List.of(launcher, "unit", "--socket", "control.sock", "--unit", "db@a\\x2db", "--");
        crash(139, Workbench.join(launch, program.toString(), "segv").toArray(String[]::new));
        JsonNode incident = daemon.awaitIncident("db-a-x2db");
        assertThat(RunningDaemon.replayFaithfully(incident).fromStart()).isTrue();

        // A selector that means the process gives the name, and with it the settings.
        List<String> selected = List.of("sh", "-c", "echo $$ > launched.pid; exec \"$@\"", "sh");
        Process process = bench.start(
                Workbench.join(Stream.concat(selected.stream(), launch.stream()).toList(), "sleep", "60"));
        daemon.awaitRecording("launched", process.pid());
    }
}
