package dev.forensics.tests.harm;

import dev.forensics.linux.proc.ProcFiles;
import dev.forensics.tests.support.Recorded;
import dev.forensics.tests.support.TestPrograms;
import java.io.File;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** One run of a program under fixtures/keeper.c, with the holds of fixtures/moments.c. Closing it kills what is left. */
final class ProgramRun implements AutoCloseable {
    static final int EXIT = 999_999;

    private static final Duration DEADLINE = Duration.ofSeconds(Long.getLong("forensics.deadline", 30));
    private static final long POLL_NS = 500_000;
    private static final String HOLDING_CALL = "23";

    private final Path directory;
    private final int viewMoment;
    private final List<Integer> holds;
    private final Process keeper;
    private final Map<Integer, Long> heldSinceNs = new HashMap<>();
    private final Map<Integer, Duration> delays = new HashMap<>();

    /** With no holds, it notes every moment that it passes. If it {@code dawdles}, it sleeps a little at some. */
    ProgramRun(String name, Path binary, Path scratch, List<Integer> holds, int viewMoment, boolean dawdles)
            throws IOException {
        this.directory = Files.createTempDirectory(scratch, "run");
        this.viewMoment = viewMoment;
        this.holds = holds;
        Path work = Recorded.workIn(directory);
        // A program that has dropped its privileges must still be able to say that it is held.
        Files.setPosixFilePermissions(directory, PosixFilePermissions.fromString("rwxrwxrwx"));
        TestPrograms.provideLibraries(name, work);
        ProcessBuilder builder = new ProcessBuilder(
                        TestPrograms.build("fixtures/keeper.c").toString(), binary.toString())
                .directory(work.toFile())
                .redirectInput(new File("/dev/null"))
                .redirectErrorStream(true)
                .redirectOutput(ProcessBuilder.Redirect.appendTo(
                        directory.resolve("output").toFile()));
        builder.environment().clear();
        builder.environment().putAll(Map.of("PATH", "/usr/bin:/bin", "HARM_DIRECTORY", directory.toString()));
        if (!holds.isEmpty()) {
            Stream<Integer> all = Stream.concat(holds.stream(), Stream.of(viewMoment));
            builder.environment().put("HARM_HOLDS", all.map(String::valueOf).collect(Collectors.joining(" ")));
        }
        if (dawdles) {
            builder.environment().put("HARM_DAWDLE", "1");
        }
        keeper = builder.start();
    }

    private Path file(String prefix, int moment) {
        return directory.resolve("%s-%06d".formatted(prefix, moment));
    }

    private boolean isHeld(int moment) {
        return Files.exists(file("held", moment));
    }

    /** False if the program ends, or the time is up. */
    boolean await(Duration patience, BooleanSupplier condition) {
        long endNs = System.nanoTime() + patience.toNanos();
        while (!condition.getAsBoolean()) {
            if (!keeper.isAlive() || System.nanoTime() > endNs) {
                return false;
            }
            LockSupport.parkNanos(POLL_NS);
        }
        return true;
    }

    /** A run may take another path than the survey did, and then reaches its exit first. That hold serves as well. */
    boolean awaitHold(int moment) {
        heldSinceNs.remove(moment);
        boolean isHeld = await(DEADLINE, () -> isHeld(moment) || isHeld(viewMoment) || isHeld(EXIT));
        heldSinceNs.put(moment, System.nanoTime());
        return isHeld;
    }

    /** The hold for the view lasts until {@link #finish}. */
    void release(int moment) throws IOException {
        Long sinceNs = heldSinceNs.get(moment);
        delays.putIfAbsent(moment, Duration.ofNanos(sinceNs == null ? 0 : System.nanoTime() - sinceNs));
        if (moment != viewMoment) {
            Files.write(file("go", moment), new byte[0]);
        }
    }

    /** How long each hold lasted. */
    Map<Integer, Duration> delays() {
        return delays;
    }

    /** The first process, and the orphans. */
    List<Integer> roots() {
        return keeper.children().map(process -> (int) process.pid()).toList();
    }

    /** In a call of the program's own. */
    boolean hasBlockedThread() {
        return keeper.descendants()
                .flatMap(process -> ProcFiles.threads((int) process.pid()).stream())
                .map(tid -> ProcFiles.text(tid, "syscall").split(" ", -1)[0])
                .anyMatch(call -> call.matches("\\d+") && !call.equals(HOLDING_CALL));
    }

    /** Lets it run to its end. */
    Observation finish() throws IOException {
        for (int moment : holds) {
            release(moment);
        }
        KernelView view = null;
        if (await(DEADLINE, () -> isHeld(viewMoment) || isHeld(EXIT)) && isHeld(viewMoment)) {
            int first = Integer.parseInt(read("first"));
            KernelView seen = KernelView.of(first);
            // A timer or another thread may have ended it meanwhile.
            view = ProcFiles.link(first, "exe").isEmpty() ? null : seen;
        }
        Files.write(file("go", viewMoment), new byte[0]);
        Files.write(file("go", EXIT), new byte[0]);
        await(isHeld(viewMoment) || isHeld(EXIT) ? DEADLINE : Duration.ZERO, () -> false);
        String ending = keeper.isAlive() ? "none within " + DEADLINE.toSeconds() + " s" : read("ending");
        return new Observation(ending, read("output"), view);
    }

    List<Long> timesOfPassedMoments() throws IOException {
        List<Long> times = new ArrayList<>();
        for (Path mark; Files.exists(mark = file("passed", times.size())); ) {
            times.add(Files.getLastModifiedTime(mark).to(TimeUnit.NANOSECONDS));
        }
        return times;
    }

    private String read(String name) throws IOException {
        return Files.readString(directory.resolve(name), StandardCharsets.ISO_8859_1);
    }

    @Override
    public void close() {
        while (keeper.isAlive()) {
            keeper.descendants().forEach(ProcessHandle::destroyForcibly);
            await(Duration.ofMillis(100), () -> false);
        }
    }
}
