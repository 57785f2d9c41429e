package dev.forensics.tests.replay;

import static org.assertj.core.api.Assertions.assertThat;

import dev.forensics.linux.abi.Signals;
import dev.forensics.tests.support.Replayed;
import dev.forensics.tests.support.TestPrograms;
import dev.forensics.trace.incident.IncidentFile;
import dev.forensics.trace.manifest.Manifest;
import dev.forensics.trace.observed.ObservedEvent;
import dev.forensics.trace.observed.ObservedLog;
import dev.forensics.trace.syscall.SyscallNumbers;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** An incident of each released format version goes on replaying. These files are never recorded again. */
class StoredIncidentTest {
    static final Path FIXTURES = TestPrograms.HOME.resolve("tests/fixtures");

    @ParameterizedTest
    @ValueSource(ints = {1, 2})
    void replays(int version) throws IOException {
        Path incident = FIXTURES.resolve("format-" + version + ".incident");
        try (IncidentFile file = IncidentFile.open(incident)) {
            assertThat(file.formatVersion()).isEqualTo(version);
            file.verify();
        }
        Replayed replayed = Replayed.of(incident).assertFaithful();
        assertThat(replayed.stdout()).isEqualTo(Files.readString(FIXTURES.resolve("format-" + version + ".out")));
        assertThat(replayed.result().checkpointsVerified()).isGreaterThan(1);
        assertThat(replayed.result().end().code()).isEqualTo(Signals.SIGSEGV);
        Replayed.of(incident, 0, 2).assertFaithful();
    }

    @Test
    void anObservedOneGivesWhatItSentAndItsCrash() throws IOException {
        StringBuilder sent = new StringBuilder();
        ObservedEvent last = null;
        try (IncidentFile file = IncidentFile.open(FIXTURES.resolve("format-2-observed.incident"))) {
            file.verify();
            assertThat(Manifest.decode(file.manifest()).stretches())
                    .isNotEmpty()
                    .noneMatch(Manifest.Stretch::isExact);
            for (ObservedEvent event : new ObservedLog(file).forwards(0, Long.MAX_VALUE)) {
                last = event;
                if (event instanceof ObservedEvent.Call call
                        && call.number() == SyscallNumbers.WRITE
                        && call.arguments().get(0) == 1) {
                    call.excerpts().forEach(excerpt -> sent.append(StandardCharsets.UTF_8.decode(excerpt.bytes())));
                }
            }
        }
        assertThat(sent).hasToString(Files.readString(FIXTURES.resolve("format-2-observed.out")));
        assertThat(last)
                .isInstanceOfSatisfying(
                        ObservedEvent.Signal.class,
                        signal -> assertThat(signal.number()).isEqualTo(Signals.SIGSEGV));
    }
}
