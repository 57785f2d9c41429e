package dev.forensics.tests.daemon;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.forensics.linux.abi.Signals;
import dev.forensics.linux.proc.PidHandle;
import dev.forensics.replay.ReplayOptions;
import dev.forensics.replay.ReplayResult;
import dev.forensics.replay.Replayer;
import dev.forensics.trace.incident.IncidentFile;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;
import java.util.stream.StreamSupport;

/** The real bin/forensicsd, spoken to with curl. */
final class RunningDaemon {
    /** Settings under which a busy machine cannot turn a recording into an observed one. */
    static final String EXACT = "mode: exact, stall-limit: 20s";

    private static final Duration BUILD_AND_START = Duration.ofMinutes(10);

    record Answer(int status, String body) {
        JsonNode json() throws IOException {
            assertThat(status).as(body).isEqualTo(200);
            return new ObjectMapper().readTree(body);
        }
    }

    final Path data;
    final Process process;
    private final Workbench bench;
    private final Path socket;
    private final Path log;

    /** {@code prefix} is a command to run it under. */
    RunningDaemon(Workbench bench, List<String> prefix, String configuration) throws IOException {
        this.bench = bench;
        this.data = bench.directory.resolve("data");
        this.socket = bench.directory.resolve("control.sock");
        this.log = Files.createTempFile(bench.directory, "log", "");
        write(configuration);
        this.process = bench.start(
                Workbench.join(prefix, Workbench.HOME + "/bin/forensicsd", "--config", "forensics.yaml"), log);
        await().atMost(BUILD_AND_START).until(() -> log().contains("ready:") || !process.isAlive());
        assertThat(process.isAlive()).as(log()).isTrue();
    }

    private void write(String configuration) throws IOException {
        Files.writeString(
                bench.directory.resolve("forensics.yaml"),
                "data-dir: data\nsocket: control.sock\nlisten: 127.0.0.1:0\n" + configuration);
    }

    String log() throws IOException {
        return Files.readString(log);
    }

    /** Returns what the daemon logged meanwhile. */
    String reload(String configuration) throws IOException {
        int before = log().length();
        write(configuration);
        try (PidHandle handle = PidHandle.open((int) process.pid())) {
            handle.signal(Signals.SIGHUP);
        }
        Workbench.until(
                "the reload",
                () -> log().substring(before).matches("(?s).*(reloaded the|keeping the old) configuration.*\n"));
        return log().substring(before);
    }

    List<String> launcher(String service) {
        return List.of(
                Workbench.HOME + "/bin/forensics", "run", "--socket", socket.toString(), "--service", service, "--");
    }

    Answer ask(String method, String path, String... curlOptions) throws Exception {
        return askAs(List.of(), method, path, curlOptions);
    }

    Answer askAs(List<String> user, String method, String path, String... curlOptions) throws Exception {
        List<String> curl = Workbench.join(
                user,
                "curl",
                "-qsS",
                "--noproxy",
                "*",
                "--unix-socket",
                socket.toString(),
                "-X",
                method,
                "-w",
                "%{http_code}",
                "http://localhost" + path);
        String output = bench.run(Workbench.join(curl, curlOptions)).output();
        int end = output.length() - 3;
        return new Answer(Integer.parseInt(output.substring(end)), output.substring(0, end));
    }

    String address() throws Exception {
        return ask("GET", "/status").json().get("listen").asText();
    }

    private static Stream<JsonNode> items(JsonNode array) {
        return StreamSupport.stream(array.spliterator(), false);
    }

    /** A missing node if there is no such service. */
    JsonNode service(String name) throws Exception {
        JsonNode status = ask("GET", "/status").json();
        return items(status.get("services"))
                .filter(service -> service.get("name").asText().equals(name))
                .findFirst()
                .orElse(status.path("none"));
    }

    void awaitRecording(String name, long... pids) {
        Workbench.until(name + " is recorded", () -> {
            JsonNode service = service(name);
            List<Long> recorded =
                    items(service.path("pids")).map(JsonNode::asLong).toList();
            return service.path("state").asText().equals("recording")
                    && service.path("checkpoints").asLong() > 0
                    && Arrays.stream(pids).allMatch(recorded::contains);
        });
    }

    void awaitState(String name, String state) {
        Workbench.until(
                name + " is " + state,
                () -> service(name).path("state").asText().equals(state));
    }

    /** Newest first. */
    List<JsonNode> incidents(String service) throws Exception {
        return items(ask("GET", "/incidents").json().get("incidents"))
                .filter(incident -> incident.get("service").asText().equals(service))
                .toList();
    }

    JsonNode awaitIncident(String service) throws Exception {
        Workbench.until("an incident of " + service, () -> !incidents(service).isEmpty());
        return incidents(service).get(0);
    }

    JsonNode snapshot(String service) throws Exception {
        return ask("POST", "/services/" + service + "/snapshot").json();
    }

    static ReplayResult replayFaithfully(JsonNode incident) {
        return replayFaithfully(Path.of(incident.get("path").asText()));
    }

    static ReplayResult replayFaithfully(Path incident) {
        try (IncidentFile file = IncidentFile.open(incident)) {
            ReplayResult result = Replayer.replay(file, ReplayOptions.quiet());
            assertThat(result.divergences()).isEmpty();
            return result;
        }
    }
}
