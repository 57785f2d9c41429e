package dev.forensics.tests.attach;

import static dev.forensics.trace.syscall.SyscallNumbers.CLOCK_GETRES;
import static dev.forensics.trace.syscall.SyscallNumbers.GETCPU;
import static dev.forensics.trace.syscall.SyscallNumbers.GETRANDOM;
import static dev.forensics.trace.syscall.SyscallNumbers.GETTIMEOFDAY;
import static dev.forensics.trace.syscall.SyscallNumbers.MLOCKALL;
import static dev.forensics.trace.syscall.SyscallNumbers.MSYNC;
import static dev.forensics.trace.syscall.SyscallNumbers.RECVFROM;
import static dev.forensics.trace.syscall.SyscallNumbers.RT_TGSIGQUEUEINFO;
import static dev.forensics.trace.syscall.SyscallNumbers.SOCKETPAIR;
import static dev.forensics.trace.syscall.SyscallNumbers.TIMER_CREATE;
import static dev.forensics.trace.syscall.SyscallNumbers.USERFAULTFD;
import static dev.forensics.trace.syscall.SyscallNumbers.WRITEV;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.forensics.linux.proc.ProcFiles;
import dev.forensics.record.sandbox.AgentCalls;
import dev.forensics.record.sandbox.AgentCalls.Call;
import dev.forensics.tests.support.Native;
import dev.forensics.tests.support.TestPrograms;
import dev.forensics.trace.syscall.SyscallTable;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class SeccompTest {
    private static final int OWN_PID = (int) ProcessHandle.current().pid();
    private static final int CAP_SYS_ADMIN = 21;

    @TempDir
    Path directory;

    private static boolean isAdministrator() {
        return (Long.parseLong(ProcFiles.field(OWN_PID, "status", "CapEff").get(0), 16) >> CAP_SYS_ADMIN & 1) != 0;
    }

    private static void assumeFiltersCanBeRead() {
        assumeTrue(
                isAdministrator() && ProcFiles.statusNumber(OWN_PID, "Seccomp") == 0,
                "reading a seccomp filter needs CAP_SYS_ADMIN, and no filter on the reader");
    }

    private Target filtered(String rule) throws IOException {
        Target target = new Target(directory, Target.fixture("filtered"), "mdwe", rule, "--", Target.fixture("steady"));
        assertThat(target.nextLine()).isEqualTo("ready");
        return target;
    }

    @ParameterizedTest
    @CsvSource({
        "kill=" + SOCKETPAIR + ", would punish it for socketpair",
        "trap=" + RT_TGSIGQUEUEINFO + ", would punish it for rt_tgsigqueueinfo",
        "errno=" + TIMER_CREATE + ", denies timer_create",
        "address, by its address"
    })
    void refusesAFilterThatStandsInTheAgentsWay(String rule, String reason) throws IOException {
        assumeFiltersCanBeRead();
        try (Target target = filtered(rule)) {
            RefusalTest.assertRefused(directory, target, target.pidOf("steady"), reason);
        }
    }

    /** The vDSO spares the program these calls, so its filter need not allow them. */
    @ParameterizedTest
    @ValueSource(ints = {GETTIMEOFDAY, GETCPU, CLOCK_GETRES, GETRANDOM})
    void refusesAFilterThatDeniesACallBehindTheVdso(int number) throws IOException {
        assumeFiltersCanBeRead();
        try (Target target = new Target(
                directory, Target.fixture("filtered"), "errno=" + number, "--", Target.fixture("obstacle"), "none")) {
            assertThat(target.nextLine()).isEqualTo("ready");
            RefusalTest.assertRefused(
                    directory, target, target.pidOf("obstacle"), "denies " + SyscallTable.name(number));
        }
    }

    @Test
    void refusesAFilterThatPunishesMsyncWhateverItSaysOfLocking() throws IOException {
        assumeFiltersCanBeRead();
        try (Target target = new Target(
                directory,
                Target.fixture("filtered"),
                "kill=" + MSYNC,
                "kill=" + MLOCKALL,
                "--",
                Target.fixture("obstacle"),
                "none")) {
            assertThat(target.nextLine()).isEqualTo("ready");
            RefusalTest.assertRefused(directory, target, target.pidOf("obstacle"), "punish it for msync");
        }
    }

    @Test
    void doesWithoutWriteTrackingAlsoInChildrenAndAfterExec() throws IOException {
        assumeFiltersCanBeRead();
        try (Target target = filtered("kill=" + USERFAULTFD)) {
            AttachTest.recordAndReplay(directory, target, target.pidOf("steady"), "wfw");
        }
    }

    @Test
    void aLaunchedProgramRunsUnrecordedUnderSuchAFilter() throws IOException {
        assumeFiltersCanBeRead();
        String script = "echo ready; read -r -n 1; exec \"$0\"";
        try (Target target = new Target(
                        directory,
                        Target.fixture("filtered"),
                        "kill=" + SOCKETPAIR,
                        "--",
                        "bash",
                        "-c",
                        script,
                        Target.fixture("steady"));
                Attached attached = new Attached(directory)) {
            assertThat(target.nextLine()).isEqualTo("ready");
            attached.recorder.recordAtExec(target.pidOf("bash"));
            assertThat(target.ask('x')).isEqualTo("ready");
            target.work();
            assertThat(attached.warnings).singleElement().asString().contains("ran unrecorded", "socketpair");
        }
    }

    private Set<String> callsIn(String group) {
        Set<String> calls = new HashSet<>();
        Native.run(directory, "systemd-analyze", "syscall-filter", group)
                .output()
                .lines()
                .filter(line -> line.startsWith(" "))
                .map(String::strip)
                .forEach(name -> calls.addAll(name.startsWith("@") ? callsIn(name) : Set.of(name)));
        return calls;
    }

    private static String numbersOf(Set<String> names) {
        return SyscallTable.all().stream()
                .filter(call -> names.contains(call.name()))
                .map(call -> String.valueOf(call.number()))
                .collect(Collectors.joining(","));
    }

    /** Generated code makes the agent trap RDTSC, and so turn reads of the vDSO into real calls. */
    @Test
    void recordsUnderAFilterThatAddsOnlyTheListedCallsToTheProgramsOwn() throws IOException {
        assumeFiltersCanBeRead();
        String program = Target.fixture("clock_reader");
        Set<String> allowed = new HashSet<>();
        Pattern.compile("(?m)^(\\w+)\\(")
                .matcher(Native.run(directory, "sh", "-c", "printf w | strace \"$0\"", program)
                        .output())
                .results()
                .forEach(call -> allowed.add(call.group(1)));
        AgentCalls.ALL.stream().map(Call::name).forEach(allowed::add);
        try (Target target =
                new Target(directory, Target.fixture("filtered"), "only=" + numbersOf(allowed), "--", program)) {
            assertThat(target.nextLine()).isEqualTo("ready");
            AttachTest.recordAndReplay(directory, target, target.pidOf("clock_reader"), "ww");
            target.work();
        }
    }

    @ParameterizedTest
    @CsvSource({"mdwe, socket calls", "kill=" + RECVFROM + ", reads", "errno=" + WRITEV + ", reads"})
    void replacesTheCallsOnABusySocketOnlyIfTheFilterTreatsThemAlike(String rule, String calls) throws IOException {
        assumeFiltersCanBeRead();
        assumeTrue(Files.exists(Path.of("/proc/self/io")), "the kernel does not count a process's reads");
        try (Target target =
                        new Target(directory, Target.fixture("filtered"), rule, "--", Target.fixture("busy_socket"));
                Attached attached = new Attached(directory)) {
            assertThat(target.nextLine()).isEqualTo("ready");
            int pid = target.pidOf("busy_socket");
            attached.attach(pid);
            String answers = target.work() + "\n" + target.work() + "\n";
            assertThat(answers).endsWith("worked with " + calls + "\n");
            assertThat(attached.replayAnswers(target, pid)).isEqualTo(answers);
        }
    }

    @Test
    void recordsUnderTheRestrictionsOfDebiansRedisUnit() throws IOException {
        assumeFiltersCanBeRead();
        Set<String> allowed = callsIn("@system-service");
        allowed.removeAll(callsIn("@privileged"));
        allowed.removeAll(callsIn("@resources"));
        String numbers = numbersOf(allowed);
        String script = "exec unshare -U \"$0\" mdwe \"only=$1\" -- \"$2\"";
        try (Target target = new Target(
                directory, "sh", "-c", script, Target.fixture("filtered"), numbers, Target.fixture("steady"))) {
            assertThat(target.nextLine()).isEqualTo("ready");
            AttachTest.recordAndReplay(directory, target, target.pidOf("steady"), "wfw");
            target.work();
        }
    }

    /** As in a container: no capabilities, and one filter over both the recorder and the service. */
    private String outputOfConfinedRecorder(String rule) throws IOException {
        List<String> command = new ArrayList<>();
        if (isAdministrator()) {
            command.addAll(List.of("setpriv", "--bounding-set=-all", "--inh-caps=-all"));
        }
        command.addAll(List.of(Target.fixture("filtered"), rule, "--"));
        command.addAll(List.of(
                Path.of(System.getProperty("java.home"), "bin/java").toString(),
                "-XX:TieredStopAtLevel=1",
                "--add-opens=java.base/java.lang.reflect=ALL-UNNAMED",
                "--add-opens=java.base/sun.nio.ch=ALL-UNNAMED",
                "--add-exports=java.base/jdk.internal.ref=ALL-UNNAMED",
                "-Dchronicle.analytics.disable=true",
                "-Dchronicle.announcer.disable=true",
                "-Dforensics.home=" + TestPrograms.HOME,
                "-cp",
                System.getProperty("java.class.path"),
                ConfinedRecorder.class.getName()));
        Native.Result result = Native.run(directory, command);
        assertThat(result.status()).as(result.output()).isZero();
        return result.output();
    }

    @Test
    void aRecorderWithoutPrivilegesWorksUnderAFilterThatItShares() throws IOException {
        assertThat(outputOfConfinedRecorder("errno=" + USERFAULTFD))
                .contains("same filter: faithful")
                .containsPattern("further filter: .* cannot be read");
    }

    @Test
    void aRecorderWithoutPrivilegesFindsOutWhatTheSharedFilterPunishes() throws IOException {
        assertThat(outputOfConfinedRecorder("kill=" + RT_TGSIGQUEUEINFO))
                .containsPattern("same filter: .* would punish it for rt_tgsigqueueinfo");
    }
}
