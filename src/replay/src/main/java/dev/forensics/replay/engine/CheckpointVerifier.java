package dev.forensics.replay.engine;

import dev.forensics.linux.proc.ProcessMemory;
import dev.forensics.linux.sys.Kernel;
import dev.forensics.linux.sys.RangeSet;
import dev.forensics.replay.process.AddressSpace;
import dev.forensics.replay.process.Diverged;
import dev.forensics.replay.process.ReplayProcess;
import dev.forensics.replay.process.ReplayThread;
import dev.forensics.replay.stream.IncidentStreams;
import dev.forensics.trace.checkpoint.Checkpoint;
import dev.forensics.trace.checkpoint.Checkpoint.SharedImage;
import dev.forensics.trace.checkpoint.Mapping;
import dev.forensics.trace.checkpoint.Mapping.Kind;
import dev.forensics.trace.checkpoint.ProcessImage;
import dev.forensics.trace.checkpoint.ThreadImage;
import dev.forensics.trace.frame.ChunkRef;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.IntConsumer;
import org.jspecify.annotations.Nullable;

/** The oracle: holds a replayed process against a later checkpoint, in every register, mapping and byte. */
final class CheckpointVerifier {
    private static final int BATCH_BYTES = ProcessMemory.MAX_PAGES_PER_READ * Kernel.PAGE_BYTES;

    private final IncidentStreams recording;
    private final ChunkRef chunk;
    private final Checkpoint checkpoint;
    private final Set<List<Long>> verifiedViews = new HashSet<>();
    private final byte[] actual = new byte[BATCH_BYTES];
    private final byte[] expected = new byte[BATCH_BYTES];
    private @Nullable Difference first;

    private record Difference(long address, int actual, int recorded) {}

    CheckpointVerifier(IncidentStreams recording, ChunkRef chunk, Checkpoint checkpoint) {
        this.recording = recording;
        this.chunk = chunk;
        this.checkpoint = checkpoint;
    }

    /** {@code blame} is told which thread is being looked at. */
    void verify(ProcessImage image, ReplayProcess process, IntConsumer blame) {
        verifyLayout(image, process.space());
        verifyMemory(image, process);
        for (ThreadImage recorded : image.threads()) {
            blame.accept(recorded.tid());
            ReplayThread thread = process.thread(recorded.tid())
                    .orElseThrow(
                            () -> new Diverged(recorded.registers().pc(), "at a checkpoint, this thread is missing"));
            RegisterCheck.of(recording).require(thread.registers(), recorded.registers(), "at a checkpoint");
            process.vectorsOf(thread).firstDifference(recorded.vectors()).ifPresent(register -> {
                throw new Diverged(
                        thread.registers().pc(), "at a checkpoint, " + register + " differs from the recording");
            });
        }
        if (process.threads().size() != image.threads().size() || process.events() != image.events()) {
            throw new Diverged(0, "at a checkpoint, the recording has another number of threads or events");
        }
    }

    private static void verifyLayout(ProcessImage image, AddressSpace space) {
        // A call that only reads from the stack grows it too, and leaves no trace.
        image.mappings().stream()
                .filter(mapping -> mapping.kind() == Kind.STACK)
                .forEach(stack -> space.growStackTo(stack.start(), 0));
        for (int protection = 0; protection < 8; protection++) {
            RangeSet recorded = AddressSpace.withProtection(image.mappings(), protection);
            RangeSet replayed = AddressSpace.withProtection(space.mappings(), protection);
            RangeSet differing = recorded.minus(replayed).union(replayed.minus(recorded));
            if (!differing.isEmpty()) {
                throw new Diverged(
                        differing.start(0),
                        "at a checkpoint, memory is mapped or protected otherwise than in the recording");
            }
        }
    }

    private void verifyMemory(ProcessImage image, ReplayProcess process) {
        ProcessMemory memory = process.memory();
        compareStored(memory, image.space(), image.storedPages(), 0);
        RangeSet.Builder unshared = new RangeSet.Builder();
        image.mappings().stream()
                .filter(mapping -> mapping.kind() != Kind.SHARED)
                .forEach(mapping -> unshared.add(mapping.start(), mapping.end()));
        // Any other page is still its file's, or zero.
        RangeSet written = memory.pageMap().privatePages(unshared.build()).minus(image.storedPages());
        for (Mapping mapping : image.mappings()) {
            if (mapping.kind() == Kind.SHARED) {
                verifyShared(process, mapping);
            } else {
                RangeSet stored = image.storedPages().within(mapping.start(), mapping.end());
                compareUnstored(
                        memory,
                        written.within(mapping.start(), mapping.end())
                                .union(mayDifferAtSource(process.space(), mapping)
                                        .minus(stored)),
                        mapping.kind() == Kind.FILE ? mapping : null);
            }
        }
        Difference found = first;
        if (found != null) {
            String where = process.space()
                    .at(found.address)
                    .map(Mapping::name)
                    .filter(name -> !name.isEmpty())
                    .map(name -> " in " + name)
                    .orElse("");
            throw new Diverged(
                    found.address,
                    String.format(
                            "at a checkpoint, memory%s holds 0x%02x, but held 0x%02x in the recording",
                            where, found.actual, found.recorded));
        }
    }

    /** Where a private mapping is of another origin here, and the two are not both known to have zeros. */
    private RangeSet mayDifferAtSource(AddressSpace space, Mapping recorded) {
        RangeSet other = space.ofOtherOrigin(recorded);
        if (other.isEmpty()) {
            return other;
        }
        RangeSet data = recorded.kind() == Kind.FILE
                ? recording
                        .file()
                        .file(recorded.backing())
                        .data(recorded.offset(), recorded.length())
                        .shifted(recorded.start() - recorded.offset())
                : RangeSet.EMPTY;
        return other.intersection(data.union(space.backedData(recorded.start(), recorded.end())));
    }

    private void verifyShared(ReplayProcess process, Mapping view) {
        ProcessMemory memory = process.memory();
        if (!verifiedViews.add(List.of(view.backing(), view.offset(), view.length()))) {
            return;
        }
        long distance = view.start() - view.offset();
        RangeSet stored = checkpoint.sharedObjects().stream()
                .filter(object -> object.id() == view.backing())
                .map(SharedImage::storedPages)
                .findFirst()
                .orElse(RangeSet.EMPTY)
                .within(view.offset(), view.offset() + view.length());
        compareStored(memory, view.backing(), stored, distance);
        // Reading a hole would fill it.
        RangeSet touched = process.space().backedData(view.start(), view.end());
        for (Mapping part : process.space().within(view.start(), view.end())) {
            if (part.kind() != Kind.SHARED) {
                touched = touched.union(memory.pageMap().privatePages(RangeSet.of(part.start(), part.end())));
            }
        }
        compareUnstored(memory, touched.minus(stored.shifted(distance)), null);
    }

    private void compareStored(ProcessMemory memory, long space, RangeSet keys, long distance) {
        recording.file().pages(space, chunk.index()).forEach(keys.toArray(), (key, data, offset, pages) -> {
            for (int done = 0; done < pages * Kernel.PAGE_BYTES; done += BATCH_BYTES) {
                compare(
                        memory,
                        key + distance + done,
                        data,
                        offset + done,
                        Math.min(BATCH_BYTES, pages * Kernel.PAGE_BYTES - done));
            }
        });
    }

    /** With the content of {@code file}, or with zeros. */
    private void compareUnstored(ProcessMemory memory, RangeSet pages, @Nullable Mapping file) {
        for (int range = 0; range < pages.rangeCount(); range++) {
            for (long at = pages.start(range); at < pages.end(range); at += BATCH_BYTES) {
                int length = (int) Math.min(BATCH_BYTES, pages.end(range) - at);
                if (file == null) {
                    Arrays.fill(expected, 0, length, (byte) 0);
                } else {
                    recording.file().file(file.backing()).read(file.offset() + at - file.start(), expected, 0, length);
                }
                compare(memory, at, expected, 0, length);
            }
        }
    }

    private void compare(ProcessMemory memory, long address, byte[] recorded, int offset, int length) {
        memory.readPages(RangeSet.of(address, address + length).pages(), actual);
        int at = Arrays.mismatch(actual, 0, length, recorded, offset, offset + length);
        if (at >= 0 && (first == null || address + at < first.address)) {
            first = new Difference(address + at, actual[at] & 0xff, recorded[offset + at] & 0xff);
        }
    }
}
