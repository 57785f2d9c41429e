package dev.forensics.linux.proc;

import static org.assertj.core.api.Assertions.assertThat;

import dev.forensics.linux.proc.TraceAccess.Yama;
import java.util.Collections;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What cannot be tried for real without changing the host. AccessTest compares the rest with the kernel. */
class TraceAccessTest {
    private static final long USER = 1000;
    private static final long PTRACE = 1L << 19;
    private static final List<Namespace> HOST = List.of(new Namespace(1, 0));

    private static Credentials process(long user, long capabilities, long memoryUser, String label) {
        List<Long> ids = Collections.nCopies(4, user);
        return new Credentials(ids, ids, capabilities, capabilities, HOST, HOST, 0, memoryUser, memoryUser, label);
    }

    private static Credentials plain() {
        return process(USER, 0, USER, "");
    }

    @ParameterizedTest
    @CsvSource({
        "OFF, true, true, true",
        "DESCENDANTS_ONLY, false, true, true",
        "CAPABILITY_ONLY, false, false, true",
        "NOBODY, false, false, false"
    })
    void yamaNarrowsAUsersOwnProcesses(Yama yama, boolean stranger, boolean descendant, boolean withCapability) {
        assertThat(TraceAccess.obstacle(plain(), plain(), false, yama).isEmpty())
                .isEqualTo(stranger);
        assertThat(TraceAccess.obstacle(plain(), plain(), true, yama).isEmpty()).isEqualTo(descendant);
        assertThat(TraceAccess.obstacle(process(USER, PTRACE, USER, ""), plain(), false, yama)
                        .isEmpty())
                .isEqualTo(withCapability);
        assertThat(TraceAccess.obstacle(plain(), process(USER + 1, 0, USER + 1, ""), true, yama))
                .isPresent();
    }

    @ParameterizedTest
    @CsvSource({
        "unconfined, firefox (enforce), true",
        "firefox (enforce), unconfined, false",
        "snap (enforce), snap (enforce), true"
    })
    void aConfinedProcessStaysWithinItsLabel(String tracer, String target, boolean isAllowed) {
        assertThat(TraceAccess.obstacle(process(USER, 0, USER, tracer), process(USER, 0, USER, target), true, Yama.OFF)
                        .isEmpty())
                .isEqualTo(isAllowed);
    }

    @Test
    void aProgramThatGainedPrivilegesUnseenIsNotTakenBack() {
        assertThat(TraceAccess.hasGainedNothing(plain(), plain())).isTrue();
        assertThat(TraceAccess.hasGainedNothing(process(0, 0, 0, ""), plain())).isTrue();
        assertThat(TraceAccess.stillBelongsTo(USER, plain())).isTrue();
        for (Credentials raised : List.of(process(0, 0, 0, ""), process(USER, 0, 0, ""), process(USER, 1, 0, ""))) {
            assertThat(TraceAccess.hasGainedNothing(plain(), raised)).isFalse();
            assertThat(TraceAccess.stillBelongsTo(USER, raised)).isFalse();
        }
    }
}
