package dev.forensics.tests.attach;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.forensics.linux.proc.ProcFiles;
import dev.forensics.record.api.ModeStatus;
import dev.forensics.record.api.RecordingMode;
import dev.forensics.replay.ReplayResult;
import dev.forensics.tests.support.Capabilities;
import dev.forensics.tests.support.Recorded;
import dev.forensics.tests.support.Replayed;
import dev.forensics.tests.workloads.DebianServices;
import dev.forensics.tests.workloads.LoadedServer;
import dev.forensics.trace.incident.IncidentFile;
import dev.forensics.trace.manifest.Manifest;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.io.CleanupMode;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * A service is attached, snapshotted and detached while clients check every answer, once exactly and once with the
 * defaults. Then the snapshots are replayed. Only bin/test-long runs this.
 */
class DebianServicesTest {
    private static final int ROUNDS = Math.max(1, Integer.getInteger("forensics.load", 20) / 10);

    @TempDir(cleanup = CleanupMode.ON_SUCCESS)
    Path directory;

    static List<DebianServices> services() {
        return DebianServices.named().toList();
    }

    @ParameterizedTest(name = "{0}", allowZeroInvocations = true)
    @MethodSource("services")
    void losesNoAnswerAndReplays(DebianServices kind) throws IOException {
        assumeTrue(Capabilities.mayReadFilters(), "needs CAP_SYS_ADMIN, and no seccomp filter on the tests");
        Path work = Recorded.workIn(directory);
        try (LoadedServer service = kind.in(work);
                Target server = new Target(work, service.prepare().toArray(String[]::new))) {
            service.awaitReady();
            Path exact;
            Path automatic;
            try (SteadyLoad load = new SteadyLoad(service)) {
                exact = recordExactly(kind, server, load);
                automatic = recordWithDefaults(kind, server, load);
                System.out.printf("%s: %d replies%n", kind, load.finish());
            }
            assertThat(server.first().isAlive()).isTrue();
            ReplayResult result = replay(kind + ", exact", exact);
            assertThat(result.endReplayed()).as("exact at the end").isTrue();
            assertThat(result.events()).as("events replayed").isGreaterThan(1000);
            assertThat(result.checkpointsVerified()).as("checkpoints verified").isPositive();
            if (hasExactStretch(automatic)) {
                replay(kind + ", auto", automatic);
            }
        }
    }

    /** A process that is forked or ends before the first checkpoints is observed. After them nothing may be. */
    private Path recordExactly(DebianServices kind, Target server, SteadyLoad load) throws IOException {
        try (Attached attached = new Attached(directory)) {
            attachFamily(attached, server);
            attached.awaitRecording();
            ModeStatus atFirst = attached.recorder.status().modes();
            if (kind.hasSandbox()) {
                server.await("a recorded process in its sandbox", () -> recordsASandbox(attached));
            }
            Path incident = snapshot(attached, load);
            assertThat(attached.recorder.status().modes().switches())
                    .as("switches to observing")
                    .isEqualTo(atFirst.switches());
            detach(attached, load);
            assertThat(attached.warnings).isEmpty();
            return incident;
        }
    }

    /** As the daemon does: the service waits for nobody, and is observed where exactness costs too much. */
    private Path recordWithDefaults(DebianServices kind, Target server, SteadyLoad load) throws IOException {
        try (Attached attached = new Attached(directory, Recorded.whole().mode(RecordingMode.AUTO))) {
            attachFamily(attached, server);
            Path incident = snapshot(attached, load);
            System.out.printf(
                    "%s, auto: observed for %s%n",
                    kind, attached.recorder.status().modes().switches());
            detach(attached, load);
            // On a busy machine an exec goes unfollowed, and the program is in its sandbox before it is found.
            assertThat(attached.warnings).allMatch(text -> kind.hasSandbox() && text.contains("seccomp filter"));
            return incident;
        }
    }

    private static Path snapshot(Attached attached, SteadyLoad load) {
        for (int round = 0; round < ROUNDS; round++) {
            attached.recorder.checkpoint();
            load.awaitRound();
        }
        return attached.sealNow("snapshot");
    }

    private static void detach(Attached attached, SteadyLoad load) {
        attached.recorder.detach();
        load.awaitRound();
        assertThat(attached.recorder.status().unknownCalls())
                .as("unknown calls")
                .isEmpty();
    }

    private static boolean hasExactStretch(Path incident) {
        try (IncidentFile file = IncidentFile.open(incident)) {
            return Manifest.decode(file.manifest()).stretches().stream().anyMatch(Manifest.Stretch::isExact);
        }
    }

    private static ReplayResult replay(String name, Path incident) {
        ReplayResult result =
                Replayed.of(incident).assertExactStretchesFaithful().result();
        System.out.printf(
                "%s: %d events replayed, %d checkpoints verified; %.1f s exact, %.1f s observed%n",
                name, result.events(), result.checkpointsVerified(), result.exactSeconds(), result.observedSeconds());
        return result;
    }

    /** The second pass finds the children that were forked during the first. */
    private static void attachFamily(Attached attached, Target server) {
        attached.recorder.together(() -> {
            for (int pass = 0; pass < 2; pass++) {
                server.pids().forEach(pid -> attached.attachUnlessPassing(server, pid));
            }
        });
    }

    private static boolean recordsASandbox(Attached attached) {
        return attached.recorder.status().pids().stream()
                .anyMatch(pid -> ProcFiles.field(pid, "status", "Seccomp").contains("2"));
    }
}
