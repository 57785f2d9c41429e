package dev.forensics.daemon.service;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.forensics.daemon.config.OutputPattern;
import dev.forensics.linux.ForensicsException;
import dev.forensics.record.api.OutputPiece;
import dev.forensics.trace.manifest.OutputMatch;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class OutputMatcherTest {
    private static final long LATER_NS = OutputMatcher.LINE_PATIENCE.toNanos();

    private OutputMatcher matcher = matcher("panic:");
    private int writes;

    private static OutputMatcher matcher(String... patterns) {
        return new OutputMatcher(Stream.of(patterns).map(OutputPattern::parse).toList());
    }

    /** The thread's id and the time are the write's number. */
    private void write(long process, int stream, byte[] text) {
        writes++;
        matcher.add(new OutputPiece(process, writes, stream, writes, text), 0);
        matcher.search(0);
    }

    private void write(String... texts) {
        Stream.of(texts).forEach(text -> write(1, 2, text.getBytes(StandardCharsets.UTF_8)));
    }

    private List<OutputMatch> matches() {
        return matcher.takeMatches().stream()
                .map(trigger -> Objects.requireNonNull(trigger.output()))
                .toList();
    }

    @Test
    void aMatchIsFoundOnceWhereverTheWritesDivideIt() {
        byte[] text = "fine\r\nein größerer Fehler\r\n  at here\nfine\n".getBytes(StandardCharsets.UTF_8);
        for (int cut = 1; cut < text.length; cut++) {
            matcher = matcher("^ein größerer \\w+$\\n +at");
            write(1, 1, Arrays.copyOf(text, cut));
            write(1, 1, Arrays.copyOfRange(text, cut, text.length));
            assertThat(matches())
                    .singleElement()
                    .satisfies(match -> assertThat(match.text()).isEqualTo("ein größerer Fehler\n  at here\nfine\n"));
            write(1, 1, new byte[] {'\n'});
            assertThat(matches()).isEmpty();
        }
    }

    @Test
    void aMatchNamesTheWriteThatBeganItsLine() {
        write("a\n", "b\n12:00 ", "pan", "ic: x\n");
        assertThat(matches()).singleElement().satisfies(match -> {
            assertThat(match.tid()).isEqualTo(2);
            assertThat(match.line()).isEqualTo("12:00 panic: x");
        });
    }

    @Test
    void streamsAndProcessesAreKeptApart() {
        write(1, 1, "pan".getBytes(StandardCharsets.UTF_8));
        write(1, 2, "ic:\n".getBytes(StandardCharsets.UTF_8));
        write(2, 1, "ic:\n".getBytes(StandardCharsets.UTF_8));
        assertThat(matches()).isEmpty();
        write(1, 1, "ic:\n".getBytes(StandardCharsets.UTF_8));
        assertThat(matches()).hasSize(1);
    }

    @Test
    void anUnfinishedLineIsSearchedOnceItHasStoppedGrowing() {
        matcher = matcher("error$");
        write("error", "s: 0\n", "error");
        assertThat(matches()).isEmpty();
        assertThat(matcher.search(LATER_NS)).isFalse();
        assertThat(matches()).hasSize(1);
        write("\n");
        assertThat(matches()).isEmpty();
    }

    @Test
    void aMatchIsFoundInALineWithoutEndAndAfterInvalidText() {
        for (int piece = 0; piece < 500; piece++) {
            write("ic" + "x".repeat(4000) + "pan");
        }
        write("ic: late" + "x".repeat(4000), "\n");
        assertThat(matches())
                .singleElement()
                .satisfies(match -> assertThat(match.line()).contains("panic: late"));
        write(1, 2, "\u00e9panic:\n".getBytes(StandardCharsets.ISO_8859_1));
        assertThat(matches()).hasSize(1);
    }

    @Test
    void tracebacksAreToldApartByTheirPlaces() {
        matcher = matcher("Traceback \\(most recent");
        for (int line : new int[] {7, 7, 9, 7}) {
            write("Traceback (most recent call last):\n", "  File \"a.py\", line " + line + ", in f\n", "KeyError\n");
        }
        assertThat(matches())
                .extracting(OutputMatch::site)
                .containsExactly(List.of("a.py\", line 7"), List.of("a.py\", line 9"));
    }

    @Test
    void aMatchAtTheStartOfALongLineIsFound() {
        write("panic: early");
        for (int piece = 0; piece < 6; piece++) {
            write("x".repeat(4096));
        }
        write("\n");
        assertThat(matches())
                .singleElement()
                .satisfies(match -> assertThat(match.line()).startsWith("panic: early"));
    }

    @Test
    void aFloodOfOneKindHidesNoOther() {
        matcher = matcher("panic:", "FATAL");
        write("panic: again\n".repeat(300), "panic: again\n".repeat(300), "FATAL once\n");
        assertThat(matches()).extracting(OutputMatch::line).containsExactly("panic: again", "FATAL once");
    }

    /** A matcher that backtracks would not end. */
    @Test
    void noTextMakesAPatternTakeExponentialTime() {
        matcher = matcher("(a+)+b", "(a|aa)*c");
        write("a".repeat(4000) + "\n");
        assertThat(matches()).isEmpty();
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "Traceback (most",
                "(?=a)b",
                "(a)\\1",
                "a*",
                "",
                "error|",
                "((a{999}){999}){999}",
                "((a{999}[)]){999}\\)){999}",
                "((a{999}\\Q)\\E){999}[[:alpha:])]){999}"
            })
    void aPatternThatCannotBeMeantIsRefused(String pattern) {
        assertThatThrownBy(() -> OutputPattern.parse(pattern))
                .isInstanceOf(ForensicsException.class)
                .hasMessageStartingWith("the pattern");
    }
}
