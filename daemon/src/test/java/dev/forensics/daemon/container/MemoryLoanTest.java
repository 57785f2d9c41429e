package dev.forensics.daemon.container;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.contentOf;
import static org.junit.jupiter.api.Assumptions.abort;

import dev.forensics.linux.ForensicsException;
import dev.forensics.linux.sys.ExtendedAttribute;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** On plain files. bin/test-node has the kernel's. */
class MemoryLoanTest {
    private Path node = Path.of("");
    private Path pod = Path.of("");
    private Path app = Path.of("");

    @BeforeEach
    void makeCgroups(@TempDir Path directory) throws IOException {
        node = limited(directory.resolve("kubepods.slice"), "9000");
        try {
            new ExtendedAttribute("trusted.trial").set(node.toString(), new byte[1]);
        } catch (ForensicsException e) {
            abort("it needs to set trusted attributes in the temporary directory");
        }
        pod = limited(node.resolve("kubepods-poda_b.slice"), "300");
        app = limited(pod.resolve("cri-containerd-first.scope"), "100");
    }

    private static Path limited(Path cgroup, String limit) throws IOException {
        Files.writeString(Files.createDirectories(cgroup).resolve("memory.max"), limit + "\n");
        return cgroup;
    }

    private long lend(Path cgroup, String id, String podUid, long bytes) throws IOException {
        return MemoryLoan.lend(node.getParent(), node.getParent().relativize(cgroup), id, podUid, bytes);
    }

    private List<String> limits() {
        return Stream.of(app, pod, node)
                .map(cgroup -> contentOf(cgroup.resolve("memory.max").toFile()).strip())
                .toList();
    }

    @Test
    void aLoanOnlyGrowsAndIsNotAddedTwice() throws IOException {
        for (int bytes : List.of(10, 10, 30)) {
            assertThat(lend(app, "first", "a-b", bytes)).isEqualTo(bytes);
        }
        assertThat(lend(app, "first", "a-b", 20)).isEqualTo(30);
        assertThat(limits()).containsExactly("130", "330", "9000");
    }

    @Test
    void aLoanIsAtMostAnEighthOfThePresentLimit() throws IOException {
        assertThat(lend(limited(app, String.valueOf(1 << 30)), "first", "", 1 << 30))
                .isEqualTo(128 << 20);
        assertThat(lend(app, "first", "", 1 << 30)).isEqualTo(128 << 20);
        assertThat(lend(limited(app, String.valueOf(64 << 20)), "first", "", 1 << 30))
                .isEqualTo(32 << 20);
    }

    @Test
    void aPodGetsWhatAllItsContainersGot() throws IOException {
        lend(app, "first", "a-b", 10);
        lend(limited(pod.resolve("cri-containerd-second.scope"), "200"), "second", "a-b", 5);
        assertThat(limits()).containsExactly("110", "315", "9000");
    }

    @Test
    void aLimitThatSomebodyHasSetSinceIsTheNewBase() throws IOException {
        lend(app, "first", "a-b", 10);
        limited(app, "50");
        limited(pod, "max");
        lend(app, "first", "a-b", 10);
        assertThat(limits()).containsExactly("60", "max", "9000");
    }

    @Test
    void onlyTheContainersOwnCgroupsAreRaised() throws IOException {
        assertThat(lend(app, "slice", "a-b", 10)).isZero();
        assertThat(lend(limited(app.resolve("container"), "max"), "first", "", 10))
                .isEqualTo(10);
        assertThat(limits()).containsExactly("110", "300", "9000");
    }
}
