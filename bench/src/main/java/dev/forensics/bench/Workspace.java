package dev.forensics.bench;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.forensics.trace.incident.IncidentFile;
import dev.forensics.trace.manifest.Manifest;
import java.io.File;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.regex.Pattern;

/** A scratch folder, and the commands that run in it. */
final class Workspace implements AutoCloseable {
    static final Path HOME = Path.of(System.getProperty("forensics.home"));
    static final String FORENSICS = HOME.resolve("bin/forensics").toString();
    private static final int DEADLINE_SECONDS = 900;

    /** A command has outlasted its deadline. */
    static final class TooSlowException extends IOException {
        private static final long serialVersionUID = 1;

        TooSlowException(List<String> command) {
            super(command + " took too long");
        }
    }

    final Path directory = Files.createTempDirectory("forensics-bench");

    final Options options;

    Workspace(Options options) throws IOException {
        this.options = options;
        // nginx's workers drop their privileges.
        Files.setPosixFilePermissions(directory, PosixFilePermissions.fromString("rwxr-xr-x"));
    }

    static List<String> words(String line) {
        return List.of(line.split(" ", -1));
    }

    static List<String> join(List<String> first, List<String> second) {
        List<String> both = new ArrayList<>(first);
        both.addAll(second);
        return both;
    }

    /** What comes before a command to record it into run.incident, with its counters in stats.json. */
    static List<String> recording(String options) {
        return join(List.of(FORENSICS), words("record -o run.incident --stats stats.json " + options + " --"));
    }

    Process start(List<String> command, File output) throws IOException {
        ProcessBuilder builder = new ProcessBuilder(command).directory(directory.toFile());
        builder.environment().put("TMPDIR", directory.toString());
        return builder.redirectInput(new File("/dev/null"))
                .redirectOutput(output)
                .redirectError(ProcessBuilder.Redirect.appendTo(
                        directory.resolve("errors").toFile()))
                .start();
    }

    /** Returns its stdout, and fails unless it exits with zero. */
    String run(List<String> command) throws IOException, InterruptedException {
        return run(command, DEADLINE_SECONDS);
    }

    private String run(List<String> command, double deadlineSeconds) throws IOException, InterruptedException {
        Path output = Files.createTempFile("forensics-bench", ".out");
        Process process = start(command, output.toFile());
        try {
            if (!process.waitFor((long) (deadlineSeconds * 1e3), TimeUnit.MILLISECONDS)) {
                process.descendants().forEach(ProcessHandle::destroyForcibly);
                throw new TooSlowException(command);
            }
            if (process.exitValue() != 0) {
                throw new IOException(command + " failed: " + Files.readString(output) + errors());
            }
            return Files.readString(output);
        } finally {
            process.destroyForcibly();
            Files.delete(output);
        }
    }

    /** What all commands so far have written to stderr. */
    String errors() throws IOException {
        return Files.readString(directory.resolve("errors"));
    }

    /** Times a shell command from inside its wrapper, and after {@code preamble}. */
    Period timeInside(List<String> wrapper, String preamble, String command) throws IOException, InterruptedException {
        String script = "LC_ALL=C; " + preamble + "\nstart=$EPOCHREALTIME; " + command + "; echo $start $EPOCHREALTIME";
        List<String> times =
                words(run(join(wrapper, List.of("bash", "-ec", script))).strip());
        return Period.between(Double.parseDouble(times.get(0)), Double.parseDouble(times.get(1)));
    }

    double time(List<String> command) throws IOException, InterruptedException {
        long startNs = System.nanoTime();
        run(command);
        return (System.nanoTime() - startNs) / 1e9;
    }

    /** The last such number in a program's output. */
    static double numberAfter(String label, String output) throws IOException {
        return Pattern.compile(Pattern.quote(label) + "([\\d.]+)")
                .matcher(output)
                .results()
                .reduce((earlier, later) -> later)
                .map(found -> Double.valueOf(found.group(1)))
                .orElseThrow(() -> new IOException("no " + label + "in: " + output));
    }

    String shell(String script) throws IOException, InterruptedException {
        return run(List.of("bash", "-ec", script));
    }

    static String program(String file) {
        return HOME.resolve("bench/programs/" + file).toString();
    }

    /** Returns the executable. */
    String compile(String program) throws IOException, InterruptedException {
        return compile(program, program(program + ".c"), "-lm");
    }

    String compile(String program, String source, String library) throws IOException, InterruptedException {
        if (!Files.exists(directory.resolve(program))) {
            run(join(words("gcc -O2 -Wall -Wextra -Werror -pthread -o " + program), List.of(source, library)));
        }
        return "./" + program;
    }

    JsonNode stats() throws IOException {
        return new ObjectMapper().readTree(directory.resolve("stats.json").toFile());
    }

    JsonNode ask(String command) throws IOException, InterruptedException {
        return new ObjectMapper().readTree(run(List.of(FORENSICS, command, "--json", "run.incident")));
    }

    /** A figure for {@code record} is one for exact recording, also of the time before the window. */
    void requireExact() throws IOException {
        JsonNode stats = stats();
        if (stats.required("gaps").asInt() != 0
                || stats.required("observed_seconds").asDouble() != 0) {
            throw new IOException("the recording has a gap, or some of it was only observed: " + stats);
        }
    }

    /** A figure only counts if what was recorded is exact throughout, and replays faithfully. */
    void verify() throws IOException, InterruptedException {
        requireExact();
        if (options.replays()) {
            replay();
        }
    }

    private Manifest manifest() {
        try (IncidentFile file = IncidentFile.open(directory.resolve("run.incident"))) {
            return Manifest.decode(file.manifest());
        }
    }

    /** Counted from zero. A JVM's start is left out: its generated code asks which core it is on, which no event shows. */
    private static int firstReplayedCheckpoint(Manifest manifest) {
        boolean hasJvmStart = manifest.fromStart()
                && manifest.processes().stream()
                        .anyMatch(process -> process.executable().endsWith("/java"));
        List<String> reasons = manifest.checkpoints().stream()
                .map(Manifest.CheckpointInfo::reason)
                .toList();
        return hasJvmStart ? Math.max(0, reasons.indexOf("periodic")) : 0;
    }

    /** Of what is replayed. */
    double recordedSeconds() {
        Manifest manifest = manifest();
        return new Period(
                        manifest.checkpoints()
                                .get(firstReplayedCheckpoint(manifest))
                                .timeNs(),
                        manifest.endNs())
                .seconds();
    }

    double windowSeconds() {
        Manifest manifest = manifest();
        return new Period(manifest.startNs(), manifest.endNs()).seconds();
    }

    /** Copies run.incident, if there is one and the options ask for it. */
    void keepIncident(String name) throws IOException {
        Path folder = options.keep();
        if (folder != null && Files.exists(directory.resolve("run.incident"))) {
            Files.copy(
                    directory.resolve("run.incident"),
                    Files.createDirectories(folder).resolve(name + ".incident"),
                    StandardCopyOption.REPLACE_EXISTING);
        }
    }

    JsonNode replay() throws IOException, InterruptedException {
        return replay(List.of(), DEADLINE_SECONDS);
    }

    JsonNode replay(List<String> pinning, double deadlineSeconds) throws IOException, InterruptedException {
        requireExact();
        String from = "--from=" + (firstReplayedCheckpoint(manifest()) + 1);
        JsonNode result = new ObjectMapper()
                .readTree(run(
                        join(pinning, List.of(FORENSICS, "replay", "--json", from, "run.incident")), deadlineSeconds));
        if (!result.path("end_replayed").asBoolean()) {
            throw new IOException("the recording is incomplete: " + result + stats());
        }
        return result;
    }

    static int freePort() throws IOException {
        try (ServerSocket socket = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
            return socket.getLocalPort();
        }
    }

    @Override
    public void close() throws IOException {
        new ProcessBuilder("rm", "-rf", directory.toString()).start().onExit().join();
    }
}
