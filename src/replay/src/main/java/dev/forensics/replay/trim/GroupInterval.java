package dev.forensics.replay.trim;

import dev.forensics.trace.frame.ChunkRef;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** A group's recording from a checkpoint, or from its birth, up to its next checkpoint. {@link Intervals} fills it. */
final class GroupInterval {
    final long stream;
    /** Null for a birth. */
    final @Nullable ChunkRef checkpoint;

    final List<ChunkRef> events = new ArrayList<>();
    /** The serials of all that were members in it. */
    final Set<Long> processes = new HashSet<>();
    /** The files and the shared objects that its events map. */
    final Set<Long> backings = new HashSet<>();
    /** The births of the groups that its events fork. */
    final List<GroupInterval> children = new ArrayList<>();
    /** For a birth, the one with the fork, if that was recorded exactly. */
    @Nullable
    GroupInterval parent;

    /** Its place in its stream. */
    int number;

    int segment;
    long startNs;
    long endNs;
    /** Whether its checkpoint verifies the events before it. */
    boolean verifiesPrevious;
    /** Whether its checkpoint was taken at a crash or an end, so that it lacks all that led there. */
    boolean isFinal;

    GroupInterval(long stream, @Nullable ChunkRef checkpoint) {
        this.stream = stream;
        this.checkpoint = checkpoint;
    }
}
