package dev.forensics.daemon.service;

import static org.assertj.core.api.Assertions.assertThat;

import dev.forensics.daemon.service.IncidentTriggers.Role;
import dev.forensics.linux.abi.Signals;
import dev.forensics.trace.manifest.Manifest.End;
import dev.forensics.trace.manifest.Manifest.ProcessInfo;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ContainerEndTest {
    private static ProcessInfo ended(int pid, String kind, int code, long timeNs) {
        return new ProcessInfo(pid, pid, 0, "app", null, List.of(), 0, new End(kind, code, pid, 0, timeNs, false));
    }

    @Test
    void aStopThatWasAskedForIsNoOomKill() {
        End stop = new End(End.EXIT, 0, 1, 0, 20, false, false, null, true, null);
        ProcessInfo child = ended(2, End.SIGNAL, Signals.SIGKILL, 30);
        ContainerEnd end = new ContainerEnd(() -> true, () -> true);
        end.note(new ProcessInfo(1, 1, 0, "app", null, List.of(), 0, stop), Role.MAIN);
        assertThat(end.note(child, Role.CHILD)).isTrue();
        assertThat(end.crashShownBy(child)).isEmpty();
    }

    @ParameterizedTest
    @CsvSource({
        "137, 10, false, true",
        "137, 30, false, true",
        "0, 10, false, false",
        "0, 30, false, false",
        "0, 10, true, true",
        "0, 30, true, true"
    })
    void aKillCountsIfTheFirstProcessEndsBecauseOfIt(int exitCode, long killedNs, boolean wasOom, boolean counts) {
        ProcessInfo wrapper = ended(1, End.EXIT, exitCode, 20);
        ProcessInfo child = ended(2, End.SIGNAL, Signals.SIGKILL, killedNs);
        for (List<ProcessInfo> order : List.of(List.of(wrapper, child), List.of(child, wrapper))) {
            ContainerEnd end = new ContainerEnd(() -> true, () -> wasOom);
            order.forEach(process -> end.note(process, process.equals(wrapper) ? Role.MAIN : Role.CHILD));
            assertThat(end.crashShownBy(order.get(1)).stream()).isEqualTo(counts ? List.of(child) : List.of());
        }
    }
}
