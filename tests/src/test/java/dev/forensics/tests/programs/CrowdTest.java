package dev.forensics.tests.programs;

import java.io.IOException;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;
import org.junit.jupiter.api.io.TempDir;

@EnabledIfSystemProperty(named = "forensics.workloads", matches = ".*crowd.*", disabledReason = "bin/test-long runs it")
class CrowdTest {
    @Test
    void thousandsOfThreadsReplay(@TempDir Path directory) throws IOException {
        RoundTrip.recordAndReplay(
                "fixtures/crowd.c",
                RoundTrip.Mode.REWRITTEN_AND_TRACKED.options(),
                RoundTrip.Replays.WHOLE,
                directory,
                "6700");
    }
}
