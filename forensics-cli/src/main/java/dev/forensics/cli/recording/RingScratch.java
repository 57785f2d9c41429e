package dev.forensics.cli.recording;

import dev.forensics.cli.files.Scratch;
import dev.forensics.cli.output.Terminal;
import dev.forensics.linux.ForensicsException;
import dev.forensics.linux.proc.ProcFiles;
import dev.forensics.linux.proc.TaskStat;
import dev.forensics.linux.sys.Kernel;
import dev.forensics.linux.sys.Kernel.Call;
import dev.forensics.trace.manifest.Manifest;
import dev.forensics.trace.manifest.Manifest.Trigger;
import dev.forensics.trace.manifest.Note;
import dev.forensics.trace.ring.Ring;
import dev.forensics.trace.ring.RingLimits;
import dev.forensics.trace.ring.RingSnapshot;
import java.io.IOException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Predicate;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The temporary home of a ring. It says where the incident belongs, so that another process can finish the job. */
public final class RingScratch {
    private static final Pattern NAME = Pattern.compile("forensics-ring-(\\d{1,9})-\\d+");
    private static final String DESTINATION = "destination";
    private static final RingLimits KEEP_ALL = new RingLimits(Long.MAX_VALUE, Long.MAX_VALUE, Long.MAX_VALUE);

    private final Path directory;
    private final String recorder;

    private RingScratch(Path directory, String recorder) {
        this.directory = directory;
        this.recorder = recorder;
    }

    public static Scratch create(String service, Path output) {
        Scratch scratch = Scratch.create("ring-" + ProcessHandle.current().pid());
        try {
            Files.writeString(scratch.path().resolve(DESTINATION), service + "\0" + output.toAbsolutePath());
        } catch (IOException e) {
            scratch.close();
            throw new ForensicsException("cannot write to " + scratch.path() + "; set TMPDIR to another directory", e);
        }
        return scratch;
    }

    public static Path ringIn(Path scratch) {
        return scratch.resolve("ring");
    }

    /** For an incident that cannot go where it belongs. */
    public static Path spareOutputOf(Path scratch) {
        return Path.of(scratch + ".incident");
    }

    /** This user's, whose recorders are gone. */
    public static List<RingScratch> abandoned() {
        List<RingScratch> found = new ArrayList<>();
        try (DirectoryStream<Path> all = Files.newDirectoryStream(Scratch.parent(), "forensics-ring-*")) {
            for (Path directory : all) {
                Matcher name = NAME.matcher(String.valueOf(directory.getFileName()));
                if (name.matches()
                        && isOwn(directory)
                        && TaskStat.of(Integer.parseInt(name.group(1)))
                                .map(TaskStat::hasProcessEnded)
                                .orElse(true)) {
                    found.add(new RingScratch(directory, name.group(1)));
                }
            }
        } catch (IOException ignored) {
            // A temporary directory need not be listable.
        }
        return found;
    }

    private static boolean isOwn(Path directory) {
        try {
            return Files.isDirectory(directory, LinkOption.NOFOLLOW_LINKS)
                    && Files.getAttribute(directory, "unix:uid", LinkOption.NOFOLLOW_LINKS)
                            .equals((int) Kernel.call(Call.GETEUID));
        } catch (IOException gone) {
            return false;
        }
    }

    /** Says what it did. False if the incident could not be written, and the ring is kept. */
    public boolean recover(Predicate<Path> isReserved) {
        Ring ring;
        try {
            ring = Ring.open(ringIn(directory), KEEP_ALL);
        } catch (ForensicsException inUse) {
            // Its recorder is alive, in another pid namespace.
            return true;
        }
        try {
            try (ring;
                    RingSnapshot snapshot = ring.snapshot()) {
                seal(snapshot, isReserved);
            }
            Ring.delete(ringIn(directory));
            Files.deleteIfExists(directory.resolve(DESTINATION));
            Files.delete(directory);
            return true;
        } catch (IOException | ForensicsException e) {
            Terminal.warn("cannot finish the recording in " + directory + ": " + e.getMessage());
            return false;
        }
    }

    private void seal(RingSnapshot snapshot, Predicate<Path> isReserved) throws IOException {
        Path note = directory.resolve(DESTINATION);
        List<String> facts = Files.exists(note) ? ProcFiles.splitAtZeros(Files.readString(note)) : List.of();
        Manifest manifest;
        try {
            manifest = Note.summarise(facts.isEmpty() ? "command" : facts.get(0), Trigger.LOST, snapshot.notes());
        } catch (ForensicsException e) {
            Terminal.warn("a recorder was killed before it had stored a checkpoint, so it left no incident");
            return;
        }
        Path output = spareOutputOf(directory);
        if (facts.size() == 2 && Files.isWritable(Path.of(facts.get(1)).resolveSibling("."))) {
            output = Path.of(facts.get(1));
            if (isReserved.test(output)
                    || output.toFile().lastModified() >= note.toFile().lastModified()) {
                output = Path.of(output + ".lost-" + recorder);
            }
        }
        snapshot.writeIncident(output, manifest.encode());
        Terminal.say("sealed what a killed recorder left into " + output);
    }
}
