package dev.forensics.daemon.config;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.forensics.daemon.selector.ExecutableSelector;
import dev.forensics.daemon.selector.UnitSelector;
import dev.forensics.linux.ForensicsException;
import dev.forensics.record.api.RecordingMode;
import dev.forensics.record.api.RecordingOptions;
import dev.forensics.store.s3.S3Url;
import dev.forensics.store.s3.StoreAccess;
import java.io.IOException;
import java.net.URI;
import java.nio.charset.Charset;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Locale;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ConfigReaderTest {
    private static final String SAMPLE = """
            listen: 127.0.0.1:9477
            defaults: {window: 5m, max-ring-size: 2GiB, exit-codes: [1, 70]}
            services:
              cache: {unit: redis-server}
              api: {executable: bin/server, window: 30s, user: root, token-wait-budget: 50%}
            """;

    @TempDir
    Path directory;

    private Config read(String text, Charset charset) throws IOException {
        return ConfigReader.read(Files.writeString(directory.resolve("f.yaml"), text, charset));
    }

    private Config read(String text) throws IOException {
        return read(text, StandardCharsets.UTF_8);
    }

    @Test
    void servicesInheritWhatTheyDoNotSet() throws IOException {
        Config config = read(SAMPLE);
        ServiceConfig api = config.service("api");
        assertThat(api.selector()).isEqualTo(new ExecutableSelector(directory + "/bin/server"));
        assertThat(api.user()).isZero();
        assertThat(api.settings().recorder().window()).hasSeconds(30);
        assertThat(api.settings().recorder().maxRingBytes()).isEqualTo(2L << 30);
        assertThat(api.settings().recorder().tokenWaitBudget()).isEqualTo(0.5);
        assertThat(api.settings().exitCodes().ofAnyProcess()).containsExactlyInAnyOrder(1, 70);
        assertThat(config.service("cache").selector()).isEqualTo(new UnitSelector("redis-server.service"));
        assertThat(config.service("unnamed").settings().recorder().window()).hasMinutes(5);
    }

    @Test
    void theModeAndItsLimitsReachTheRecorder() throws IOException {
        RecordingOptions usual = ConfigReader.defaults().defaults().recorder().options();
        assertThat(usual.mode()).isEqualTo(RecordingMode.AUTO);
        assertThat(usual.stallLimit()).hasMillis(50);
        assertThat(usual.tokenWaitBudget()).isEqualTo(new RecordingOptions().tokenWaitBudget());

        Config config = read("""
                defaults: {mode: Exact, stall-limit: 2s}
                services: {a: {mode: observe, token-wait-budget: off}, b: {stall-limit: 10ms}}
                """);
        RecordingOptions a = config.service("a").settings().recorder().options();
        assertThat(a.mode()).isEqualTo(RecordingMode.OBSERVE);
        assertThat(a.stallLimit()).hasSeconds(2);
        assertThat(a.tokenWaitBudget()).isInfinite();
        RecordingOptions b = config.service("b").settings().recorder().options();
        assertThat(b.mode()).isEqualTo(RecordingMode.EXACT);
        assertThat(b.stallLimit()).hasMillis(10);
    }

    @Test
    void encryptionAndUploadAreRead() throws IOException {
        String key = "age1wdz005dqd98kdchz7l6du70ah5ryw730yvxf8rwk04pp7ujwqvzq6p0rr4";
        IncidentPolicy policy =
                read("""
                        incidents:
                          encrypt-to: [%s, %s]
                          upload: {url: 's3://bucket/a/b/', endpoint: 'http://127.0.0.1:9000/', max-rate: 2MiB/s}
                        """.formatted(key, key.toUpperCase(Locale.ROOT))).incidents();

        assertThat(policy.encryptTo().keys()).containsExactly(key);
        assertThat(policy.upload())
                .isEqualTo(new UploadPolicy(
                        new S3Url("bucket", "a/b"),
                        new StoreAccess(URI.create("http://127.0.0.1:9000"), null, 2 << 20)));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            encrypt-to: AGE-SECRET-KEY-1HUSH                               | this is a secret key
            encrypt-to: ssh-ed25519 HUSH                                   | SSH and plugin keys are not supported
            encrypt-to: age1wdz005dqd98kdchz7l6du70ah5ryw730yvxf8rwk04pp7ujwqvzq6p0rrq | a wrong character
            encrypt-to:                                                    | it has no value
            upload: {}                                                     | it needs a url
            upload: {url: bucket/prefix}                                   | expected a URL such as s3://
            upload: {url: s3://me:HUSH@bucket}                             | expected a URL such as s3://
            upload: {url: s3://bucket, endpoint: 127.0.0.1:9000}           | expected an endpoint such as https://
            upload: {url: s3://bucket, endpoint: http://me:HUSH@127.0.0.1} | holds no credentials
            upload: {url: s3://bucket, max-rate: 1KiB}                     | too small
            """)
    void aWrongKeyOrStoreIsRefusedAndNoSecretRepeated(String entry, String advice) {
        assertThatThrownBy(() -> read("incidents:\n  " + entry))
                .hasMessageContainingAll("f.yaml:2: incidents.", advice)
                .hasMessageNotContaining("HUSH");
    }

    @Test
    void otherSpellingsMeanTheSame() throws IOException {
        Config expected = read(SAMPLE);
        assertThat(read("\uFEFF" + SAMPLE.replace("\n", "\r\n"))).isEqualTo(expected);
        assertThat(read(SAMPLE, StandardCharsets.UTF_16)).isEqualTo(expected);
        assertThat(read(SAMPLE.replace("5m", "300s").replace("2GiB", "2G").replace("127.0.0.1:", "")))
                .isEqualTo(expected);
        assertThat(read("---\n" + SAMPLE + "---\n")).isEqualTo(expected);
        assertThat(read("# nothing\n")).isEqualTo(ConfigReader.defaults());
    }

    @Test
    void tabsSeparateLikeSpaces() throws IOException {
        Config expected = read(SAMPLE);
        assertThat(read(SAMPLE.replace(": ", ":\t"))).isEqualTo(expected);
        assertThat(read(SAMPLE.replace("\n", "\t# why\n"))).isEqualTo(expected);
        assertThat(read(SAMPLE.replace("\n", "\t\n\t\n \t# why\r\n") + "\t")).isEqualTo(expected);
        assertThat(read(SAMPLE.replace("[1, 70]", "[\n\t\t1,\t70\t]"))).isEqualTo(expected);
    }

    @Test
    void aTabInAValueStaysAndOneThatIndentsIsRefused() throws IOException {
        assertThat(read("# \uD83D\uDE00\nincidents:\n  on-incident:\n  -\tcut\t# why\n  -\t'a:\t#b'\n  - c\td\n")
                        .incidents()
                        .onIncident())
                .containsExactly("cut", "a:\t#b", "c\td");
        assertThatThrownBy(() -> read("defaults:\n\twindow: 5m\n"))
                .hasMessageContainingAll(":2:", "indent with spaces");
    }

    @Test
    void exitCodesAddUpAndAnEmptyListMeansNone() throws IOException {
        assertThat(read("defaults: {exit-codes: [auto, 70]}").defaults().exitCodes())
                .isEqualTo(new ExitCodes(true, Set.of(70)));
        assertThat(read("defaults: {exit-codes: []}").defaults().exitCodes()).isEqualTo(new ExitCodes(false, Set.of()));
    }

    @Test
    void anchorsShareSettings() throws IOException {
        Config config = read("services:\n  a: &long {window: 5m}\n  b: {<<: *long, arena-size: 8M}\n");
        assertThat(config.service("b").settings().recorder().window()).hasMinutes(5);
    }

    @Test
    void theExampleStatesTheDefaults() {
        Config example = ConfigReader.read(Path.of(System.getProperty("forensics.home"), "config/forensics.yaml"));
        assertThat(example.defaults()).isEqualTo(ConfigReader.defaults().defaults());
        assertThat(example.incidents()).isEqualTo(ConfigReader.defaults().incidents());
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
            defaults:/  windw: 5m                       | :2: defaults.windw: unknown key. Did you mean window?
            data_dir: x                                 | :1: data_dir: unknown key. Did you mean data-dir?
            services:/  a:/    window: 60               | :3: services.a.window: '60' is not a duration
            services:/  a: {unit: x, pid-file: y}       | :2: services.a.pid-file: the service is already selected
            services:/  a: {unit: x}/  b: {unit: x}     | :3: services.b: it selects the same processes as a
            services:/  a:/  a:                         | :3: services.a: it is also on line 2
            services:/  .a:                             | :2: services..a: a service name has
            services: [a]                               | :1: services: expected entries
            defaults: {arena-size: 2G}                  | :1: defaults.arena-size: 2G is too large
            defaults: {mode: off}                       | :1: defaults.mode: 'off' is not a mode; use auto, exact or
            defaults: {stall-limit: 9ms}                | :1: defaults.stall-limit: 9ms is out of range. Use 10ms
            defaults: {record-after-trigger: 2m}        | :1: defaults.record-after-trigger: record-after-trigger must
            incidents: {on-incident: upload now}        | :1: incidents.on-incident: no shell runs this
            listen:\u00a09477                           | :1: this line has a no-break space
            listen: 99999                               | :1: listen: expected an address
            socket:                                     | :1: socket: it has no value
            defaults: {window: 5m/listen: 1             | :2: this is not valid YAML
            """)
    void anErrorNamesFileLineAndKey(String lines, String message) {
        assertThatThrownBy(() -> read(lines.replace('/', '\n')))
                .isInstanceOf(ForensicsException.class)
                .hasMessageStartingWith(directory.resolve("f.yaml") + message)
                .hasMessageNotContaining("\n");
    }
}
