package dev.forensics.tests.memory;

import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.forensics.tests.programs.RoundTrip;
import dev.forensics.tests.support.Capabilities;
import java.io.IOException;
import java.nio.file.Path;
import java.util.concurrent.ExecutionException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What the recorder does in one way with a capability, and in another without. */
class PrivilegesTest {
    private static final int SYS_ADMIN = 21;
    private static final int SYS_NICE = 23;
    private static final int CHECKPOINT_RESTORE = 40;
    private static final String MORE_THAN_IS_SPARED = "64";

    @TempDir
    Path directory;

    @Test
    void withoutTheKernelsLinksNoOtherFileIsTakenForAMappedOne() throws Exception {
        recordWithout(1L << SYS_ADMIN | 1L << CHECKPOINT_RESTORE, "memory/same_inode_numbers.c");
    }

    @Test
    void manyHugePagesArePutTogetherAgain() throws IOException {
        assumeTrue(Capabilities.has(SYS_NICE), "needs CAP_SYS_NICE");
        RoundTrip.recordAndReplay(
                "memory/huge_pages.c", RoundTrip.Mode.REWRITTEN_AND_TRACKED, directory, MORE_THAN_IS_SPARED);
    }

    @Test
    void withoutTheRightToDoThatTheyAreNeverSplit() throws Exception {
        recordWithout(1L << SYS_NICE, "memory/huge_pages.c", MORE_THAN_IS_SPARED);
    }

    private void recordWithout(long capabilities, String program, String... arguments)
            throws InterruptedException, ExecutionException {
        Capabilities.without(capabilities, () -> {
            RoundTrip.recordAndReplay(program, RoundTrip.Mode.REWRITTEN_AND_TRACKED, directory, arguments);
            return true;
        });
    }
}
