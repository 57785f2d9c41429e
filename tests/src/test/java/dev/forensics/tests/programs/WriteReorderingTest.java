package dev.forensics.tests.programs;

import static org.assertj.core.api.Assertions.assertThat;

import dev.forensics.tests.support.Recorded;
import dev.forensics.tests.support.Replayed;
import dev.forensics.tests.support.TestPrograms;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The suite's comparison of output allows the orders that the kernel may choose, and no other. */
class WriteReorderingTest {
    /** Of one byte, from one place in a stream to another. Each place is also a time. */
    private static OutputWrite write(long stream, long from, long to) {
        return new OutputWrite(
                from, 1, new OutputWrite.Start(Map.of(stream, from), from), new OutputWrite.End(stream, to, to));
    }

    @Test
    void onlyWritesThatOverlapMayChangePlaces() {
        for (long otherStream = 1; otherStream <= 2; otherStream++) {
            WriteReordering replay = new WriteReordering(
                    List.of(write(1, 0, 3), write(otherStream, 1, 2), write(otherStream, 4, 5)), "abc");

            assertThat(Stream.of("abc", "bac", "acb", "bca", "cab", "cba", "ab", "abcc")
                            .filter(replay::canGive))
                    .containsExactly("abc", "bac");
        }
    }

    @Test
    void ofTwoEqualWritesTheLaterMayHaveComeFirst() {
        WriteReordering replay = new WriteReordering(List.of(write(1, 0, 9), write(1, 1, 2), write(1, 3, 4)), "aab");

        assertThat(replay.canGive("aba")).isTrue();
        assertThat(replay.canGive("baa")).isFalse();
    }

    @Test
    void theRecordingOrdersThreadsAndProcessesThatTakeTurns(@TempDir Path directory) throws IOException {
        List<String> command =
                List.of(TestPrograms.build("fixtures/ordered_writes.c").toString());
        try (Recorded run = new Recorded(directory, Recorded.whole(), command)) {
            assertThat(run.awaitEnd()).isZero();
            run.seal();
            WriteReordering replay = new WriteReordering(
                    OutputWrites.in(run.incident()), Replayed.of(run.incident()).stdout());

            assertThat(run.stdout()).isEqualTo("abcde");
            assertThat(Stream.of("abcde", "bacde", "acbde", "abdce", "abced").filter(replay::canGive))
                    .containsExactly("abcde");
        }
    }
}
