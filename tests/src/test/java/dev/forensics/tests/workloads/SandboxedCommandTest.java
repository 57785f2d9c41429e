package dev.forensics.tests.workloads;

import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.forensics.tests.support.Capabilities;
import dev.forensics.tests.support.Native;
import dev.forensics.tests.support.Recorded;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** As {@link CommandTest}, for programs with their sandbox on. Only bin/test-long runs them. */
class SandboxedCommandTest {
    static Stream<String> programs() {
        boolean isLong = System.getProperty("forensics.workloads") != null;
        return Workloads.chosen(isLong ? Stream.of("man", "sshd", "tor") : Stream.empty());
    }

    @ParameterizedTest(name = "{0}", allowZeroInvocations = true)
    @MethodSource("programs")
    void behavesAsNativelyAndReplays(String name, @TempDir Path directory) throws IOException {
        assumeTrue(Capabilities.mayReadFilters(), "needs CAP_SYS_ADMIN, and no seccomp filter on the tests");
        // This opens the directory to a server that drops its privileges, in the native run too.
        Recorded.workIn(directory);
        Path script = LoadedServer.SOURCES.resolve("sandboxed/" + name + ".sh");
        CommandTest.compare(name, List.of("bash", script.toString(), String.valueOf(Native.freePort())), directory);
    }
}
