package dev.forensics.bench;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.List;
import org.junit.jupiter.api.Test;

final class OptionsTest {
    @Test
    void rowsShareWhatThoseOfFixedLengthLeave() {
        List<Benchmark> rows = List.of(
                new PauseBenchmark("fixed", 1, 40),
                new SharedCounterBenchmark("a"),
                new CommandBenchmark("b", "", "", ""));
        Options options = Options.parse("a", "--minutes", "2");
        assertThat(rows).map(row -> options.secondsFor(row, rows)).containsExactly(40.0, 30.0, 50.0);
        assertThat(rows)
                .map(row -> Options.parse("--minutes", "0.5").secondsFor(row, rows))
                .containsExactly(40.0, 0.0, 0.0);
    }

    @Test
    void refusesATimeThatIsNone() {
        for (String minutes : List.of("0", "-1", "soon", "")) {
            assertThatThrownBy(() -> Options.parse("--minutes", minutes))
                    .hasMessage("--minutes takes a number above 0");
        }
    }
}
