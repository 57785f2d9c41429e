package dev.forensics.trace.manifest;

import static org.assertj.core.api.Assertions.assertThat;

import dev.forensics.trace.manifest.Manifest.End;
import dev.forensics.trace.manifest.Manifest.Host;
import dev.forensics.trace.manifest.Manifest.ProcessInfo;
import dev.forensics.trace.manifest.Manifest.Trigger;
import java.util.List;
import org.junit.jupiter.api.Test;

class ManifestTest {
    private static final End CRASH = new End(End.SIGNAL, 11, 0, 0, 0, false);

    private static ProcessInfo process(int number, End end) {
        return new ProcessInfo(number, number, 0, "/server", null, List.of(), 0, end);
    }

    private static int mainPid(Trigger trigger, ProcessInfo... processes) {
        Host host = new Host("", "", "", List.of(), List.of(), 0);
        return new Manifest(
                        "",
                        trigger,
                        host,
                        0,
                        0,
                        false,
                        List.of(processes),
                        List.of(),
                        List.of(),
                        List.of(),
                        List.of(),
                        null)
                .chosenProcess(0)
                .pid();
    }

    @Test
    void aSnapshotAfterARestartIsOfTheNewProcess() {
        assertThat(mainPid(Trigger.SNAPSHOT, process(1, CRASH), process(2, null), process(3, null)))
                .isEqualTo(2);
        assertThat(mainPid(Trigger.SNAPSHOT, process(1, CRASH), process(2, CRASH)))
                .isEqualTo(1);
    }

    @Test
    void aCrashIsOfTheProcessThatCrashed() {
        assertThat(mainPid(new Trigger("signal", 2), process(1, null), process(2, CRASH)))
                .isEqualTo(2);
    }
}
