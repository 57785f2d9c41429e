package dev.forensics.tests.cli;

import static org.assertj.core.api.Assertions.assertThat;

import dev.forensics.linux.sys.Kernel;
import dev.forensics.tests.support.Native;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The end of bin/test, on reports in Surefire's format. */
class SkippedTestsListTest {
    @TempDir
    Path directory;

    private Path report(String name, String reason) throws IOException {
        String skipped = """
                <testcase name="waits(int)[1]" classname="a.%s"><skipped><![CDATA[%s: Assumption failed: %s
                  at somewhere]]></skipped></testcase>
                """.formatted(name, "org.opentest4j.TestAbortedException", reason);
        return Files.writeString(
                Files.createDirectories(directory.resolve("module/target/surefire-reports"))
                        .resolve("TEST-" + name + ".xml"),
                "<testsuite><testcase name='passes' classname='a.B'/>" + skipped + skipped + "</testsuite>");
    }

    private Native.Result list() throws IOException {
        Files.setLastModifiedTime(Files.createFile(directory.resolve("stamp")), FileTime.fromMillis(2000));
        return Native.run(directory, BashSession.HOME + "/bin/lib/list-skipped", "stamp", ".");
    }

    @Test
    void namesTheTestsOfThisRunUnderTheirReasons() throws IOException {
        report("VectorTest", "needs AVX");
        Files.setLastModifiedTime(report("EarlierTest", "needs luck"), FileTime.fromMillis(1000));

        Native.Result result = list();

        assertThat(result.output().lines())
                .containsExactly("Skipped:", "  needs AVX", "    VectorTest.waits (2 cases)");
        assertThat(result.status()).isZero();
    }

    @Test
    void rootMayNotSkipForLackOfRoot() throws IOException {
        report("MountTest", "mounting takes root");

        assertThat(list().status()).isEqualTo(Kernel.call(Kernel.Call.GETEUID) == 0 ? 1 : 0);
    }
}
