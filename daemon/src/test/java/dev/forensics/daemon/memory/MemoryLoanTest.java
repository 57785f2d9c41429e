package dev.forensics.daemon.memory;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.contentOf;
import static org.junit.jupiter.api.Assumptions.abort;

import dev.forensics.linux.ForensicsException;
import dev.forensics.linux.sys.ExtendedAttribute;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collections;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** On plain files. bin/test-node and bin/test-guest have the kernel's. */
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
        return ContainerLoan.lend(node.getParent(), node.getParent().relativize(cgroup), id, podUid, bytes);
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
    void bothLimitsOfAUnitGetTheWholeArenaAndABoundedRest() throws IOException {
        Files.writeString(limited(app, String.valueOf(64 << 20)).resolve("memory.high"), (48 << 20) + "\n");
        List<Integer> many =
                Collections.nCopies(100, (int) ProcessHandle.current().pid());
        new UnitRoom(64 << 20).lend(app, many);
        new UnitRoom(64 << 20).lend(app, many);
        assertThat(limits()).containsExactly(String.valueOf(160 << 20), "300", "9000");
        assertThat(app.resolve("memory.high")).hasContent(String.valueOf(144 << 20));
    }

    @Test
    void aUnitIsTheFirstCgroupBelowTheSlicesAndNoUsers() {
        assertThat(UnitRoom.unitAround(Path.of("a.slice/a-b.slice/api.service/inner.service")))
                .contains(Path.of("a.slice/a-b.slice/api.service"));
        assertThat(UnitRoom.unitAround(Path.of("job.scope"))).contains(Path.of("job.scope"));
        assertThat(Stream.of(
                        "", "a.slice", "docker/1/system.slice/api.service", "user.slice/user@7.service/api.service"))
                .allSatisfy(cgroup ->
                        assertThat(UnitRoom.unitAround(Path.of(cgroup))).isEmpty());
    }

    @Test
    void onlyTheContainersOwnCgroupsAreRaised() throws IOException {
        assertThat(lend(app, "slice", "a-b", 10)).isZero();
        assertThat(lend(limited(app.resolve("container"), "max"), "first", "", 10))
                .isEqualTo(10);
        assertThat(limits()).containsExactly("110", "300", "9000");
    }
}
