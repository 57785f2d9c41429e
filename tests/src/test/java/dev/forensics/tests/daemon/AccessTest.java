package dev.forensics.tests.daemon;

import static dev.forensics.tests.daemon.Workbench.join;
import static dev.forensics.tests.daemon.Workbench.until;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.forensics.linux.sys.Kernel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/** The daemon lets an ordinary user record just what the kernel lets them read. */
class AccessTest {
    private static final String NOBODY = "setpriv --reuid=65534 --regid=65534 --clear-groups";
    private static final String OWN_NAMESPACE = NOBODY + " unshare --map-root-user";
    private static final String WITHOUT_CAPABILITIES = " setpriv --bounding-set=-all";
    private static final String WITH_CAPABILITY = NOBODY + " --inh-caps=+kill --ambient-caps=+kill";
    private static final String WAIT = "print(flush=True); input()";
    private static final String HIDE = "import ctypes; ctypes.CDLL(None).prctl(4, 0, 0, 0, 0); ";

    private static Workbench bench;
    private static RunningDaemon daemon;

    @BeforeAll
    static void start(@TempDir Path directory) throws Exception {
        bench = new Workbench(directory);
        assumeTrue(Kernel.call(Kernel.Call.GETEUID) == 0, "becoming another user takes root");
        daemon = new RunningDaemon(bench, List.of(), "");
    }

    @AfterAll
    static void stop() throws Exception {
        bench.close();
    }

    static Stream<Arguments> askersAndTargets() {
        return Stream.of(
                Arguments.of(NOBODY, NOBODY, WAIT),
                Arguments.of(NOBODY, NOBODY, HIDE + WAIT),
                Arguments.of(NOBODY, NOBODY.replace("regid=65534", "regid=65533"), WAIT),
                Arguments.of(NOBODY, WITH_CAPABILITY, WAIT),
                Arguments.of(WITH_CAPABILITY, WITH_CAPABILITY, WAIT),
                Arguments.of(NOBODY, OWN_NAMESPACE, WAIT),
                Arguments.of(OWN_NAMESPACE, NOBODY, WAIT),
                Arguments.of(OWN_NAMESPACE, WITH_CAPABILITY, WAIT),
                Arguments.of(OWN_NAMESPACE, OWN_NAMESPACE + WITHOUT_CAPABILITIES, HIDE + WAIT),
                Arguments.of("unshare --pid --fork " + NOBODY, NOBODY, WAIT));
    }

    private static List<String> words(String command) {
        return List.of(command.split(" ", -1));
    }

    @ParameterizedTest
    @MethodSource("askersAndTargets")
    void agreesWithTheKernel(String asker, String starter, String program) throws Exception {
        for (String prefix : List.of(asker, starter)) {
            assumeTrue(bench.run(join(words(prefix), "true")).status() == 0, "this host forbids " + prefix);
        }
        Path output = Files.createTempFile(bench.directory, "target", "");
        Process target = bench.start(join(words(starter), "/usr/bin/python3", "-Ic", program), output);
        until("the target waits", () -> Files.size(output) > 0);
        // process_vm_readv makes the check that ptrace does. With no memory at the address, EFAULT means that it
        // passed.
        String probe = "import ctypes as c; v = (c.c_long * 2)(0, 1); l = c.CDLL(None, use_errno=True);"
                + " l.process_vm_readv(" + target.pid()
                + ", v, c.c_long(1), v, c.c_long(1), c.c_long(0)); print(c.get_errno())";
        String errno =
                bench.run(join(words(asker), "/usr/bin/python3", "-Ic", probe)).output();
        assertThat(errno).isIn("1", "3", "14");

        RunningDaemon.Answer answer =
                daemon.askAs(words(asker), "POST", "/services/s" + target.pid() + "/attach?pid=" + target.pid());
        assertThat(answer.status()).as(answer.body()).isEqualTo(errno.equals("14") ? 200 : 403);
        bench.endAllBut(daemon.process);
    }
}
