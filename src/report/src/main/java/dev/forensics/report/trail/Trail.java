package dev.forensics.report.trail;

import dev.forensics.debug.travel.Position;
import dev.forensics.report.scene.CrashScene;
import dev.forensics.report.scene.TrailLink;
import dev.forensics.x86.dataflow.ValueLocation;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** What {@link ValueFollower} saw on its way back from a value, the latest first. */
public final class Trail {
    public enum End {
        CONSTANT("The trail ends here: the value is a constant of the program."),
        INPUT("The trail ends here: the bytes came from outside."),
        KERNEL("The trail ends here: the value came from the kernel."),
        ALLOCATOR("The trail ends in the allocator."),
        COMPUTED(
                "The trail cannot be followed further: the value was computed, and no single input was found behind it."),
        WINDOW("The trail leaves the window: the value is older than the recording."),
        NEVER_WRITTEN("The trail ends at the start of the process: it has not written the value."),
        ELSEWHERE(
                "The trail cannot be followed further: the value changed in a gap of the recording, or another process wrote it in a way that cannot be replayed."),
        OBSERVED(
                "The trail cannot be followed further: the value was written in an observed stretch, by code that is unknown."),
        BEFORE_CHECKPOINTS(
                "The trail cannot be followed further: the value is older than the process's first checkpoint."),
        UNKNOWN_ORIGIN(
                "Where the value came from is unknown: it was loaded in an observed stretch, and the state after that does not show from where."),
        RETURNED("The trail ends here: that call ran in an observed stretch, so why it returned the value is unknown."),
        LOST("The trail cannot be followed further: the value changed in a way that the report does not understand."),
        LIMIT("The trail was given up at the report's limit of time or steps; --time-limit gives it longer.");

        public final String sentence;

        End(String sentence) {
            this.sentence = sentence;
        }

        /** Why a search backwards has found nothing. */
        static End atStart(CrashScene scene) {
            if (!scene.hasTime()) {
                return LIMIT;
            } else if (scene.isAtStartOfExact()) {
                return OBSERVED;
            }
            return scene.checkpoints().startsWithProcess() ? NEVER_WRITTEN : WINDOW;
        }

        boolean isOpen() {
            return this != CONSTANT
                    && this != INPUT
                    && this != KERNEL
                    && this != ALLOCATOR
                    && this != COMPUTED
                    && this != RETURNED;
        }
    }

    /**
     * A write to memory, or one of the steps by which the trail crosses an observed stretch.
     *
     * @param isSpill it only keeps a local variable or a saved register in its own frame
     * @param isBulk it moves bytes without regard to what they mean, as memcpy and read do
     * @param replacedPointer the place held a valid address before
     * @param isIndirect it wrote only one of the values from which the bad one was computed
     */
    public record Write(
            TrailLink link,
            boolean isSpill,
            boolean isBulk,
            boolean replacedPointer,
            boolean isIndirect,
            boolean isByAllocator) {
        /** Whether the replay was seen to write here. */
        boolean isSeen() {
            return !link.inferred() && !link.kind().equals("read");
        }
    }

    /** A read through a pointer. {@code writesBefore} is how many writes the trail had when it got there. */
    public record Load(Position position, int tid, ValueLocation pointer, long address, int writesBefore) {}

    public final List<Write> writes = new ArrayList<>();
    public final List<Load> loads = new ArrayList<>();
    /** Every value that a general register had on the way, the latest first. */
    public final Set<Long> values = new LinkedHashSet<>();

    public End end = End.LOST;

    /** Sentences that follow that of the end, each after a space. */
    String remark = "";

    /** The read of the place whose write was not found. */
    @Nullable
    public TrailLink lastRead;

    /** The instruction or call that made the value, unless that is the last write. */
    @Nullable
    public TrailLink origin;

    void addStep(TrailLink link) {
        writes.add(new Write(link, false, false, false, false, false));
    }

    Optional<Write> firstSeenWrite() {
        return writes.stream().filter(Write::isSeen).findFirst();
    }

    /**
     * The write at which the value went bad. Before a bulk copy the bytes were only data, so nothing older counts. Of the
     * rest, later writes only pass on what the earliest began, unless that one destroyed no pointer and they did.
     */
    public Optional<TrailLink> guilty(boolean isAddress) {
        List<Write> suspects = new ArrayList<>();
        for (Write write : writes) {
            if (write.isIndirect || (!suspects.isEmpty() && suspects.get(0).isBulk)) {
                break;
            } else if (write.isSeen() && !write.isSpill && !write.isByAllocator) {
                suspects.add(0, write);
            }
        }
        Stream<Write> destroyers = suspects.stream().filter(write -> isAddress && write.replacedPointer);
        Stream<Write> stores = suspects.stream().filter(write -> !write.isBulk && !end.isOpen());
        Stream<Write> copies = suspects.stream().filter(write -> !end.isOpen());
        return Stream.of(destroyers, stores, copies)
                .flatMap(kind -> kind)
                .map(Write::link)
                .findFirst()
                .or(() -> Optional.ofNullable(origin));
    }
}
