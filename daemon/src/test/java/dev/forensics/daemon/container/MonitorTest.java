package dev.forensics.daemon.container;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.forensics.daemon.host.Posix;
import java.lang.ProcessBuilder.Redirect;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A shell stands in for the monitor, under its name. Each case differs from a trusted one in one way. */
class MonitorTest {
    private static final String AS_NOBODY = "setpriv --reuid 65534 --inh-caps +sys_admin --ambient-caps +sys_admin";

    @TempDir
    Path folder;

    @ParameterizedTest
    @ValueSource(strings = {"conmon", "containerd-shim-runc-v2"})
    void theNameCountsOnlyForTheDaemonsUser(String name) throws Exception {
        assumeTrue(Posix.UID != 0 || works(AS_NOBODY), "root lacks CAP_SYS_ADMIN");
        assertThat(monitorOf("env", name).map(Monitor::isConmon)).contains(name.equals("conmon"));

        assumeTrue(Posix.UID == 0, "it takes root to be another user");
        assertThat(monitorOf(AS_NOBODY, name)).isEmpty();
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "setpriv --bounding-set -sys_admin --inh-caps -all",
                "unshare --map-root-user",
                "unshare --pid --fork"
            })
    void rootAsInAContainerIsNoMonitor(String confinement) throws Exception {
        assumeTrue(Posix.UID == 0, "it takes root to confine root");
        assumeTrue(works(confinement), "this machine refuses " + confinement);
        assertThat(monitorOf(confinement, "conmon")).isEmpty();
    }

    @Test
    void aShimOfAnotherKernelIsNoMonitor() throws Exception {
        assertThat(monitorOf("env", "containerd-shim-kata-v2")).isEmpty();
    }

    private static Process start(String prefix, String... words) throws Exception {
        List<String> command = new ArrayList<>(List.of(prefix.split(" ", -1)));
        command.addAll(List.of(words));
        return new ProcessBuilder(command).redirectError(Redirect.DISCARD).start();
    }

    private static boolean works(String prefix) throws Exception {
        return start(prefix, "true").waitFor() == 0;
    }

    private Optional<Monitor> monitorOf(String prefix, String name) throws Exception {
        Files.setPosixFilePermissions(folder, PosixFilePermissions.fromString("rwxr-xr-x"));
        String program = folder.resolve(name).toString();
        assertThat(start("install /bin/sh", program).waitFor()).isZero();
        Process process = start(prefix, program, "-c", "echo; read line");
        try {
            assertThat(process.getInputStream().read()).as("its first output").isEqualTo('\n');
            return Monitor.of((int)
                    (prefix.endsWith("--fork")
                            ? process.children().findAny().orElseThrow().pid()
                            : process.pid()));
        } finally {
            process.getOutputStream().close();
            process.waitFor();
        }
    }
}
