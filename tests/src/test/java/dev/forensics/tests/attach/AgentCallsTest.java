package dev.forensics.tests.attach;

import static org.assertj.core.api.Assertions.assertThat;

import dev.forensics.record.sandbox.AgentCall;
import dev.forensics.tests.support.Programs;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** A call that is added to the agent but not to {@link AgentCall#ALL} could get a sandboxed service killed. */
class AgentCallsTest {
    private static final Pattern OWN_CALL = Pattern.compile(
            "(?:\\bkernel\\(|(?:_call\\(|CALL_KERNEL |mov \\$|call_vdso\\(thread, \\w+, )__NR_|\\bnumber = __NR_)(\\w+)");

    private static Set<String> matchesInSources(Pattern pattern) throws IOException {
        Set<String> found = new TreeSet<>();
        try (Stream<Path> files = Files.list(Programs.HOME.resolve("src/agent/src/main/c/recorder"))) {
            for (Path file : files.toList()) {
                pattern.matcher(Files.readString(file)).results().forEach(match -> found.add(match.group(1)));
            }
        }
        return found;
    }

    @Test
    void theListNamesExactlyTheCallsInTheSources() throws IOException {
        Set<String> made = matchesInSources(OWN_CALL);
        // The program's own call, with MADV_FREE turned into MADV_DONTNEED.
        made.add("madvise");
        assertThat(AgentCall.ALL.stream().map(AgentCall::name).collect(Collectors.toSet()))
                .containsExactlyInAnyOrderElementsOf(made);
    }

    @Test
    void theListHasEveryOptionOfPrctl() throws IOException {
        assertThat(AgentCall.ALL.stream()
                        .filter(call -> call.name().equals("prctl"))
                        .map(call -> call.arguments().get(0))
                        .distinct())
                .hasSameSizeAs(matchesInSources(Pattern.compile("\\bkernel\\(prctl, (\\w+)")));
    }
}
