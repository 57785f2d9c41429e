package dev.forensics.linux.log;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.forensics.linux.ForensicsException;
import dev.forensics.linux.Units;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletionException;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.slf4j.Logger;

class LogTest {
    private final Logger log = Log.of(LogTest.class);
    private final List<String> lines = new ArrayList<>();

    @BeforeEach
    void listen() {
        Log.setOutput((level, source, written) -> lines.addAll(written));
        Log.setLevels(LogLevels.parse("info"));
    }

    @AfterEach
    void silence() {
        Log.setLevels(LogLevels.SILENT);
    }

    @Test
    void theLongestNameDecidesAndAChangeReachesExistingLoggers() {
        Logger outer = Log.of(Units.class);
        log.debug("hidden");
        Log.setLevels(LogLevels.parse("error, linux=warning, linux.log=debug, linux.Unit=trace"));
        log.debug("shown {}", 1);
        log.trace("hidden");
        outer.info("hidden");
        outer.warn("shown {}", 2);
        Log.setLevels(LogLevels.SILENT);
        log.error("hidden");

        assertThat(lines).containsExactly("shown 1", "shown 2");
    }

    @Test
    void badLevelsAreRefused() {
        for (String text : List.of("", "loud", "record", "=debug", "a b=debug", "record=", "debug,,")) {
            assertThatThrownBy(() -> LogLevels.parse(text)).as(text).isInstanceOf(ForensicsException.class);
        }
    }

    @Test
    void anInternalErrorHasItsTraceOnceAndThenACount() {
        long before = Log.internalErrors();
        for (int pid = 1; pid <= 3; pid++) {
            log.error("lost {}", pid, new IllegalStateException("process " + pid, new ArithmeticException()));
        }
        log.error("elsewhere", new IllegalStateException("process 1"));

        assertThat(lines.get(0)).matches("lost 1 \\(internal error \\d+\\)");
        assertThat(lines.get(2)).startsWith("    at dev.forensics.linux.log.LogTest.anInternalError");
        assertThat(lines).containsOnlyOnce("  caused by java.lang.ArithmeticException");
        assertThat(lines).anyMatch(line -> line.matches("lost 3 \\(internal error \\d+, seen 3 times\\)"));
        assertThat(lines).filteredOn(line -> line.startsWith("  java.lang")).hasSize(2);
        assertThat(Log.internalErrors() - before).isEqualTo(4);
    }

    @Test
    void badInputAndAFullDiskGetNoTrace() {
        long before = Log.internalErrors();
        log.error("input", new CompletionException(new ForensicsException("bad", new NumberFormatException())));
        log.error("disk", new UncheckedIOException(new IOException("full")));

        assertThat(lines).containsExactly("input", "disk");
        assertThat(Log.internalErrors()).isEqualTo(before);
    }

    @Test
    void textStaysTextInMessagesAndTraces() {
        String name = "a\n<3>b\u001b[2J{}";
        log.error("{} and {}", name, 2, new IllegalStateException(name));

        assertThat(lines.get(0)).startsWith("a\\n<3>b\\x1b[2J{} and 2");
        assertThat(lines.get(1)).isEqualTo("  java.lang.IllegalStateException: a\\n<3>b\\x1b[2J{}");
    }

    @Test
    void theKindsThatAreRememberedAreBounded() {
        DistinctErrors errors = new DistinctErrors();
        List<String> last = List.of();
        for (int line = 0; line < 300; line++) {
            Throwable failure = new IllegalStateException();
            failure.setStackTrace(new StackTraceElement[] {new StackTraceElement("A", "b", "A.java", line)});
            last = errors.describe("failed", failure);
        }

        assertThat(last).containsExactly("failed (internal error)");
        assertThat(errors.total()).isEqualTo(300);
    }
}
