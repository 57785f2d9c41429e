package dev.forensics.tests.memory;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import com.sun.jna.Function;
import com.sun.jna.Platform;
import dev.forensics.tests.programs.RoundTrip;
import java.io.IOException;
import java.nio.file.Path;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What the recorder does in one way with a capability, and in another without. */
class PrivilegesTest {
    private static final int CAPABILITY_VERSION = 0x20080522;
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
        assumeTrue((ask("capget", new int[6])[0] & 1 << SYS_NICE) != 0, "needs CAP_SYS_NICE");
        RoundTrip.recordAndReplay(
                "memory/huge_pages.c", RoundTrip.Mode.REWRITTEN_AND_TRACKED, directory, MORE_THAN_IS_SPARED);
    }

    @Test
    void withoutTheRightToDoThatTheyAreNeverSplit() throws Exception {
        recordWithout(1L << SYS_NICE, "memory/huge_pages.c", MORE_THAN_IS_SPARED);
    }

    /** Capabilities belong to a thread, and the recorder's threads inherit them. */
    private void recordWithout(long capabilities, String program, String... arguments)
            throws InterruptedException, ExecutionException {
        FutureTask<Boolean> run = new FutureTask<>(() -> {
            int[] sets = ask("capget", new int[6]);
            sets[0] &= (int) ~capabilities;
            sets[3] &= (int) ~(capabilities >> Integer.SIZE);
            ask("capset", sets);
            RoundTrip.recordAndReplay(program, RoundTrip.Mode.REWRITTEN_AND_TRACKED, directory, arguments);
            return true;
        });
        new Thread(run).start();
        run.get();
    }

    /** The effective, permitted and inheritable sets: first their low halves, then their high ones. */
    private static int[] ask(String call, int[] sets) {
        Object[] arguments = {new int[] {CAPABILITY_VERSION, 0}, sets};
        assertThat(Function.getFunction(Platform.C_LIBRARY_NAME, call).invokeInt(arguments))
                .isZero();
        return sets;
    }
}
