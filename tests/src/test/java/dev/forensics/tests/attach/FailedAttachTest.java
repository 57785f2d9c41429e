package dev.forensics.tests.attach;

import static org.assertj.core.api.Assertions.assertThat;

import dev.forensics.agent.Abi;
import dev.forensics.linux.ForensicsException;
import dev.forensics.linux.proc.PidHandle;
import dev.forensics.linux.proc.ProcFiles;
import dev.forensics.linux.proc.ProcessMemory;
import dev.forensics.linux.sys.Descriptor;
import dev.forensics.record.api.RecordingOptions;
import dev.forensics.record.arena.Arena;
import dev.forensics.record.image.AgentImage;
import dev.forensics.record.inject.Injector;
import dev.forensics.record.inject.StoppedProcess;
import dev.forensics.tests.support.Native;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** A limit is raised step by step until the attach succeeds, so that each of its steps fails in turn. */
class FailedAttachTest {
    private static final int PAGE_BYTES = 4096;

    @TempDir
    Path directory;

    private Target target;
    private Attached attached;
    private int pid;

    @BeforeEach
    void start() throws IOException {
        target = new Target(directory, Target.fixture("steady"));
        attached = new Attached(directory);
        assertThat(target.nextLine()).isEqualTo("ready");
        pid = target.pidOf("steady");
        target.ask('s');
        // One of its threads opens a descriptor as it starts.
        target.awaitRest(pid);
    }

    @AfterEach
    void stop() {
        attached.close();
        target.close();
    }

    /** All that an attach touches. The line in "syscall" holds a sleeping thread's arguments, stack pointer and pc. */
    private List<String> marks() throws IOException {
        List<String> marks = new ArrayList<>(List.of(target.ask('s')));
        target.awaitRest(pid);
        marks.addAll(ProcFiles.text(pid, "maps").lines().toList());
        marks.add(ProcFiles.text(pid, "limits"));
        ProcFiles.descriptors(pid).forEach(number -> marks.add(number + " " + ProcFiles.link(pid, "fd/" + number)));
        for (int tid : ProcFiles.threads(pid)) {
            marks.add(ProcFiles.field(tid, "status", "SigBlk")
                    + ProcFiles.text(tid, "syscall").replaceFirst("^\\d+", ""));
        }
        return marks;
    }

    private void limit(String resource, String value) {
        Native.Result result = Native.run(directory, "prlimit", "--pid=" + pid, "--" + resource + "=" + value + ":");
        assertThat(result.status()).as(result.output()).isZero();
    }

    private boolean isRefusedWithoutAMark(String resource, long value, String reason) throws IOException {
        return isRefusedWithoutAMark(resource, value, reason, () -> attached.recorder.attach(pid));
    }

    /** An attach would first raise the limits on memory. */
    private void injectUnderTheSameLimits() {
        try (Descriptor image = AgentImage.create(new RecordingOptions());
                Arena arena = Arena.create(0);
                PidHandle handle = PidHandle.open(pid);
                StoppedProcess stopped = new StoppedProcess(pid);
                ProcessMemory memory = ProcessMemory.ofStoppedTracee(pid)) {
            new Injector(image, arena)
                    .inject(
                            handle,
                            memory,
                            stopped.threads(),
                            new Injector.Assignment(
                                    Abi.MAX_PROCESSES, new byte[0], false, Injector.Treatment.USUAL, List.of()));
        }
    }

    private boolean isRefusedWithoutAMark(String resource, long value, String reason, Runnable attach)
            throws IOException {
        limit(resource, String.valueOf(value));
        List<String> before = marks();
        try {
            attach.run();
            return false;
        } catch (ForensicsException e) {
            assertThat(marks()).as("%s=%d", resource, value).isEqualTo(before);
            assertThat(e).hasMessageContaining(reason);
            return true;
        }
    }

    @Test
    void withTooFewDescriptors() throws IOException {
        limit("as", String.valueOf(1L << 32));
        List<Integer> open = ProcFiles.descriptors(pid);
        int[] free =
                IntStream.range(0, 100).filter(each -> !open.contains(each)).toArray();
        int spare = 0;
        while (isRefusedWithoutAMark("nofile", free[spare], "open files")) {
            spare++;
        }
        assertThat(spare).isGreaterThan(2);
        attached.awaitRecording();
        target.work();
    }

    @ParameterizedTest
    @CsvSource({"as, VmSize", "data, VmData"})
    void withTooLittleMemory(String resource, String usage) throws IOException {
        long used = Long.parseLong(ProcFiles.field(pid, "status", usage).get(0)) << 10;
        long spare = 0;
        while (isRefusedWithoutAMark(resource, used + spare, "memory", this::injectUnderTheSameLimits)) {
            spare += Math.max(PAGE_BYTES, spare);
        }
        assertThat(spare).isGreaterThan(PAGE_BYTES);
        limit(resource, "unlimited");
        target.work();
    }

    @Test
    void afterAnEarlierAgentHasLeft() throws IOException {
        attached.attach(pid);
        attached.recorder.detach();
        int lowestFree = ProcFiles.descriptors(pid).size();
        for (int spare = 0; spare < 3; spare++) {
            assertThat(isRefusedWithoutAMark("nofile", lowestFree + spare, "open files"))
                    .isTrue();
        }
        limit("nofile", "100");
        AttachTest.recordAndReplay(directory, target, pid, "w");
    }
}
