package dev.forensics.tests.faults;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.forensics.linux.sys.Kernel;
import dev.forensics.record.ServiceRecorder;
import dev.forensics.record.api.RecorderListener;
import dev.forensics.trace.ring.Ring;
import dev.forensics.trace.ring.RingLimits;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** The recorder's own failures cost a gap at worst. */
class RecorderErrorTest {
    @TempDir
    Path directory;

    /** The listener runs on the recorder's thread, and so stands in for anything that can fail there. */
    @Test
    @Timeout(value = 2, unit = TimeUnit.MINUTES, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
    void theThreadOutlivesAFailureThatStrikesAgainWhileItIsReported() throws IOException {
        AtomicInteger failuresLeft = new AtomicInteger(3);
        List<String> warnings = new CopyOnWriteArrayList<>();
        RecorderListener listener = new RecorderListener() {
            @Override
            public void checkpointTaken(long pauseNs) {
                if (failuresLeft.getAndDecrement() > 0) {
                    throw new OutOfMemoryError();
                }
            }

            @Override
            public void warned(String text) {
                warnings.add(text);
                checkpointTaken(0);
            }
        };
        try (Puppet puppet = new Puppet(directory);
                ServiceRecorder recorder =
                        ServiceRecorder.open("puppet", directory.resolve("ring"), Stage.brieflyPatient(), listener)) {
            recorder.attach(puppet.pid);
            Waiting.until(
                    "the recording resumes", recorder::status, status -> status.checkpoints() > 2 && !status.inGap());
            puppet.check("echo", 1);
            assertThat(warnings).anyMatch(warning -> warning.contains("out of memory"));
        }
    }

    @Test
    void aRecorderThatCannotStartKeepsNothingOfTheArenaThatItWasToAdopt() throws IOException {
        try (Stage stage = new Stage(directory, Stage.unhurried())) {
            stage.endRecorder();
            assumeTrue(Kernel.call(Kernel.Call.GETEUID) == 0, "taking over an agent takes root");
            try (Ring locked =
                    Ring.open(stage.ring(), new RingLimits(Long.MAX_VALUE, Long.MAX_VALUE, Long.MAX_VALUE))) {
                long before = mappedArenas();
                assertThatThrownBy(stage::restartRecorder).hasMessageContaining("is in use");
                assertThat(mappedArenas()).isEqualTo(before);
                assertThat(locked.nextSegment()).isPositive();
            }
            assertThat(stage.restartRecorder()).isTrue();
        }
    }

    private static long mappedArenas() throws IOException {
        return Files.readAllLines(Path.of("/proc/self/maps")).stream()
                .filter(line -> line.contains("/memfd:forensics"))
                .count();
    }
}
