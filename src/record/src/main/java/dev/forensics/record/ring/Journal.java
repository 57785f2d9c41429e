package dev.forensics.record.ring;

import dev.forensics.linux.proc.ProcFiles;
import dev.forensics.record.api.RecorderListener;
import dev.forensics.record.api.RecordingOptions;
import dev.forensics.trace.manifest.ContainerIdentity;
import dev.forensics.trace.manifest.Manifest.Host;
import dev.forensics.trace.manifest.Manifest.Warning;
import dev.forensics.trace.manifest.Note;
import dev.forensics.x86.cpu.CpuFeature;
import dev.forensics.x86.cpu.HostCpu;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.HashSet;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** The ring's current segment, the ids in it, and the notes from which a manifest is made. */
public final class Journal {
    private static final int MOST_WARNINGS_PER_SEGMENT = 100;

    private final RingWriter writer;
    private final RecorderListener listener;
    private final Set<Warning> warnings = new HashSet<>();
    private final SortedMap<Integer, Long> checkpointDelaysNs = new TreeMap<>();
    private final long firstId;
    private final @Nullable ContainerIdentity container;
    private int cpuLevel;
    private int segment;
    private long segmentStartNs;
    private long lastId;
    private boolean isFirst = true;

    /** Ids depend on the first segment, so that none repeats one that an earlier recorder left in the ring. */
    public Journal(RingWriter writer, RecorderListener listener, int firstSegment, RecordingOptions options) {
        this.writer = writer;
        this.listener = listener;
        this.cpuLevel = options.cpuLevel();
        this.container = options.container().orElse(null);
        this.segment = firstSegment - 1;
        this.firstId = (long) firstSegment << Integer.SIZE;
        this.lastId = firstId;
    }

    public RingWriter writer() {
        return writer;
    }

    public long firstId() {
        return firstId;
    }

    /** For a space, a file or a checkpoint. */
    public long nextId() {
        return ++lastId;
    }

    public int segment() {
        return segment;
    }

    public long segmentStartNs() {
        return segmentStartNs;
    }

    /** A group's first checkpoint of the segment has been taken at this time. */
    public void noteSegmentEntered(long timeNs) {
        checkpointDelaysNs.put(segment, timeNs - segmentStartNs);
    }

    /** The window counts from a checkpoint, which comes this much after the start of its segment at most. */
    public long longestCheckpointDelayNs() {
        checkpointDelaysNs.headMap(writer.usage().firstSegment()).clear();
        return checkpointDelaysNs.values().stream().max(Long::compare).orElse(0L);
    }

    /** An attached process has already seen the whole CPU. */
    public void showAllCpuFeatures() {
        cpuLevel = CpuFeature.NEWEST_LEVEL;
    }

    public void beginSegment() {
        int number = ++segment;
        long startNs = System.nanoTime();
        segmentStartNs = startNs;
        warnings.clear();
        writer.submit(0, ring -> ring.beginSegment(number, startNs));
        note(Note.of(new Note.Segment(describeHost(), isFirst, container)));
        writer.repeatDroppedNotes(number);
        if (isFirst) {
            releaseAllPages();
        }
        isFirst = false;
    }

    /** For the spaces that nobody else will give up: a killed recorder's, and those that ended during a failed write. */
    public void releaseAllPages() {
        int number = segment;
        writer.submit(0, ring -> ring.releaseAllPages(number));
    }

    private Host describeHost() {
        HostCpu cpu = HostCpu.get();
        return new Host(
                ProcFiles.kernelSetting("hostname"),
                ProcFiles.kernelSetting("osrelease"),
                cpu.vendor(),
                cpu.features().stream()
                        .filter(feature -> feature.level() <= cpuLevel)
                        .map(CpuFeature::label)
                        .toList(),
                cpu.componentOffsets(),
                ChronoUnit.NANOS.between(Instant.EPOCH, Instant.now()) - System.nanoTime());
    }

    public void note(Note note) {
        writer.note(segment, note);
    }

    /** {@code file} is the mapped file that the warning is about, or empty. */
    public void warn(String text, String file) {
        Warning warning = new Warning(text, file);
        if (warnings.size() < MOST_WARNINGS_PER_SEGMENT && warnings.add(warning)) {
            note(Note.of(warning));
            listener.warned(text);
        }
    }
}
