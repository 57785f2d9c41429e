package dev.forensics.tests.attach;

import static org.assertj.core.api.Assertions.assertThat;

import dev.forensics.record.sandbox.AgentCalls;
import dev.forensics.record.sandbox.AgentCalls.Call;
import java.util.List;
import java.util.OptionalLong;
import org.junit.jupiter.api.Test;

/** {@link SeccompTest} records a program under a filter that allows little more than this list. */
class AgentCallsTest {
    private static List<OptionalLong> valuesOf(String name, int argument) {
        return AgentCalls.ALL.stream()
                .filter(call -> call.name().equals(name))
                .map(call -> call.arguments().get(argument))
                .toList();
    }

    @Test
    void hasTheAgentsOwnCallsAndNoneThatItOnlyPassesOn() {
        assertThat(AgentCalls.ALL.stream().map(Call::name))
                .contains("socketpair", "rt_sigreturn", "gettimeofday", "time", "getcpu", "clock_getres", "getrandom")
                .doesNotContain("clone", "execve", "exit_group", "seccomp", "pselect6");
    }

    /** A filter that judges by an argument would be taken at its worst if the argument were unknown. */
    @Test
    void knowsTheArgumentsByWhichFiltersJudge() {
        assertThat(valuesOf("mmap", 2)).isNotEmpty().allMatch(OptionalLong::isPresent);
        assertThat(valuesOf("prctl", 0)).isNotEmpty().allMatch(OptionalLong::isPresent);
        assertThat(valuesOf("futex", 1)).isNotEmpty().allMatch(OptionalLong::isPresent);
        assertThat(valuesOf("socketpair", 0)).containsOnly(OptionalLong.of(1));
    }
}
