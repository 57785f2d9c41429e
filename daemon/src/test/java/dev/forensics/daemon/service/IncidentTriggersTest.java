package dev.forensics.daemon.service;

import static org.assertj.core.api.Assertions.assertThat;

import dev.forensics.daemon.config.ConfigReader;
import dev.forensics.daemon.config.ExitCodes;
import dev.forensics.trace.manifest.Manifest.End;
import java.time.Duration;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class IncidentTriggersTest {
    @ParameterizedTest
    @CsvSource({
        "1, /opt/api, MAIN, 0, true",
        "137, /bin/sh, MAIN, 0, true",
        "0, /opt/api, MAIN, 99, false",
        "143, /opt/api, MAIN, 99, false",
        "130, /opt/api, MAIN, 99, false",
        "1, /opt/api, CHILD, 9, false",
        "1, /opt/api, CHILD, 10, true",
        "143, /opt/api, CHILD, 99, false",
        "1, /usr/bin/grep, CHILD, 99, false",
        "7, /usr/bin/curl, SIBLING, 1, false",
    })
    void failingExitsByDefault(int code, String executable, IncidentTriggers.Role role, int seconds, boolean fires) {
        End end = new End(End.EXIT, code, 0, 0, 0, false);
        ExitCodes defaults = ConfigReader.defaults().defaults().exitCodes();
        assertThat(IncidentTriggers.fires(end, executable, role, Duration.ofSeconds(seconds), defaults))
                .isEqualTo(fires);
    }

    @ParameterizedTest
    @CsvSource({"1, CHILD, false", "2, CHILD, true", "1, MAIN, true"})
    void afterSigtermOnlyAWorkersPlainFailureIsNone(int code, IncidentTriggers.Role role, boolean fires) {
        End end = new End(End.EXIT, code, 0, 0, 0, false, false, null, true, null);
        ExitCodes defaults = ConfigReader.defaults().defaults().exitCodes();
        assertThat(IncidentTriggers.fires(end, "/opt/api", role, Duration.ofHours(1), defaults))
                .isEqualTo(fires);
    }
}
