package dev.forensics.tests.attach;

import static org.assertj.core.api.Assertions.assertThat;

import dev.forensics.linux.abi.Signals;
import dev.forensics.linux.proc.PidHandle;
import dev.forensics.linux.proc.ProcFiles;
import dev.forensics.tests.support.Replayed;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.concurrent.locks.LockSupport;
import org.awaitility.Awaitility;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The recorder of a service that does nearly nothing. */
class DormancyTest {
    /** Far below its long sleep. */
    private static final Duration SOON = Duration.ofSeconds(5);

    @TempDir
    Path directory;

    private static long heartbeats() {
        return ProcFiles.threads((int) ProcessHandle.current().pid()).stream()
                .filter(tid -> ProcFiles.text(tid, "comm").startsWith("heart test"))
                .mapToLong(tid -> ProcFiles.statusNumber(tid, "voluntary_ctxt_switches"))
                .sum();
    }

    private static long awaitDormancy(Target target, Attached attached) {
        target.await("dormancy", () -> attached.recorder.dormantSpell() != 0);
        return attached.recorder.dormantSpell();
    }

    @Test
    void sleepsThroughSmallWorkAndWakesForAForkAndAKill() throws IOException {
        Duration hour = Duration.ofHours(1);
        try (Target target = new Target(directory, Target.fixture("steady"));
                Attached attached = new Attached(
                        directory, Attached.patient().checkpointInterval(hour).quietCheckpointInterval(hour))) {
            assertThat(target.nextLine()).isEqualTo("ready");
            int pid = target.pidOf("steady");
            attached.attach(pid);
            long spell = awaitDormancy(target, attached);
            long beats = heartbeats();
            LockSupport.parkNanos(Duration.ofMillis(700).toNanos());
            assertThat(heartbeats() - beats).isLessThan(3);

            target.work();
            target.ask('f');
            assertThat(attached.recorder.dormantSpell()).isNotEqualTo(spell);
            Replayed.of(attached.sealNow("awake")).assertFaithful();

            long lastSpell = awaitDormancy(target, attached);
            try (PidHandle process = PidHandle.open(pid)) {
                process.signal(Signals.SIGKILL);
            }
            Awaitility.await().atMost(SOON).until(() -> attached.recorder.dormantSpell() != lastSpell);
            target.await("its end", () -> attached.recorder.status().pids().isEmpty());
        }
    }
}
