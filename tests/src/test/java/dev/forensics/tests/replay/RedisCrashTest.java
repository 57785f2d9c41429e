package dev.forensics.tests.replay;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.forensics.linux.abi.Signals;
import dev.forensics.replay.ReplayResult;
import dev.forensics.tests.support.Native;
import dev.forensics.tests.support.Replayed;
import dev.forensics.tests.support.Share;
import dev.forensics.tests.support.TestPrograms;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Debian's Redis under `forensics record`, crashed under load. -Dforensics.runs=20 is the long form. */
class RedisCrashTest {
    private static final Duration LOAD = Duration.ofSeconds(10);

    @TempDir
    Path directory;

    private final String port = String.valueOf(Native.freePort());
    private final List<Process> started = new ArrayList<>();

    /** The crash, as often as asked, and then one kill, which DaemonTest has too. */
    static IntStream signals() {
        return IntStream.concat(
                IntStream.range(0, Integer.getInteger("forensics.runs", 1)).map(run -> Signals.SIGSEGV),
                Share.IS_WHOLE ? IntStream.of(Signals.SIGKILL) : IntStream.empty());
    }

    private Process start(String log, String line) throws IOException {
        List<String> command = new ArrayList<>(List.of(line.split(" ", -1)));
        command.replaceAll(word -> word.equals("forensics")
                ? TestPrograms.HOME.resolve("bin/forensics").toString()
                : word);
        started.add(new ProcessBuilder(command)
                .directory(directory.toFile())
                .redirectErrorStream(true)
                .redirectOutput(directory.resolve(log).toFile())
                .start());
        return started.get(started.size() - 1);
    }

    @ParameterizedTest(name = "run {index}, signal {0}")
    @MethodSource("signals")
    void theLastSecondsReplayFromMidRun(int signal) throws IOException, InterruptedException {
        try {
            Process record = start(
                    "redis.log",
                    "forensics record -o redis.incident --window 3s --checkpoint-interval 1s --"
                            + " redis-server --bind 127.0.0.1 --enable-debug-command yes"
                            // That thread would run into the memory that Redis's crash report overwrites.
                            + " --jemalloc-bg-thread no --port " + port + " --save ");
            await().atMost(Duration.ofMinutes(3))
                    .until(() -> Native.run(directory, "redis-cli", "-p", port, "ping")
                            .output()
                            .startsWith("PONG"));
            Process load = start("load.log", "redis-benchmark -q -t set,get -r 100000 -n 50000000 -p " + port);
            assertThat(load.waitFor(LOAD.toMillis(), TimeUnit.MILLISECONDS))
                    .as("the load has ended")
                    .isFalse();
            if (signal == Signals.SIGSEGV) {
                Native.run(directory, "redis-cli", "-p", port, "debug", "segfault");
            } else {
                // Its one child is the recorder.
                record.children().flatMap(ProcessHandle::children).forEach(ProcessHandle::destroyForcibly);
            }
            assertThat(record.waitFor(2, TimeUnit.MINUTES)).isTrue();
            assertThat(record.exitValue()).isEqualTo(128 + signal);
        } finally {
            for (Process process : started) {
                process.descendants().forEach(ProcessHandle::destroyForcibly);
                process.destroyForcibly().waitFor();
            }
        }

        Replayed replayed = Replayed.of(directory.resolve("redis.incident")).assertFaithful();

        ReplayResult result = replayed.result();
        assertThat(result.fromStart()).isFalse();
        assertThat(result.recordedSeconds()).isGreaterThanOrEqualTo(3);
        assertThat(result.checkpointsVerified()).isGreaterThanOrEqualTo(2);
        assertThat(result.end().code()).isEqualTo(signal);
        if (signal == Signals.SIGSEGV) {
            // On a busy machine the report outlasts the window, which then holds only its end.
            assertThat(replayed.stdout()).contains("REDIS BUG REPORT END");
            assertThat(Files.readString(directory.resolve("redis.log"), StandardCharsets.ISO_8859_1))
                    .contains("REDIS BUG REPORT START")
                    .endsWith(replayed.stdout());
        }
    }
}
