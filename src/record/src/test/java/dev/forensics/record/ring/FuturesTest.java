package dev.forensics.record.ring;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.forensics.linux.ForensicsException;
import dev.forensics.linux.log.Log;
import dev.forensics.linux.log.LogLevels;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.Test;

class FuturesTest {
    @Test
    void onlyAnInternalErrorIsLoggedBeforeItBecomesOneLine() {
        List<String> lines = new CopyOnWriteArrayList<>();
        Log.setOutput((level, source, written) -> lines.addAll(written));
        Log.setLevels(LogLevels.parse("error"));

        assertThatThrownBy(() -> Futures.await(CompletableFuture.failedFuture(new ForensicsException("refused"))))
                .hasMessage("refused");
        assertThat(lines).isEmpty();

        assertThatThrownBy(() -> Futures.await(CompletableFuture.failedFuture(new IllegalStateException("a bug"))))
                .isInstanceOf(ForensicsException.class);
        assertThat(lines).contains("  java.lang.IllegalStateException: a bug");
    }
}
