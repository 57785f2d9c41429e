package dev.forensics.debug.travel;

import dev.forensics.linux.proc.TaskStat;
import dev.forensics.replay.engine.RunSpan;
import dev.forensics.replay.engine.TrapHandler;
import dev.forensics.replay.process.Diverged;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Brings a replay to any position, and leaves snapshots behind: sparse far from the target, dense near it. */
final class Traveller implements AutoCloseable {
    private static final long SLOW_MOVE_NS = 3_000_000;
    private static final int FEW_RECORDS = 32;
    private static final int APPROACH_FACTOR = 8;
    private static final int LONGEST_RUN = 1 << 15;

    final History history;

    private final Snapshots snapshots = new Snapshots();
    private final SnapshotPace pace = new SnapshotPace(System::nanoTime, this::pageFaults);
    private @Nullable PositionedReplay replay;
    private Runnable onProgress = () -> {};

    Traveller(History history) {
        this.history = history;
    }

    /** At the start of the history, unless it has been sent elsewhere. */
    PositionedReplay replay() {
        if (replay == null) {
            replay = new PositionedReplay(history, 0);
            pace.restart();
        }
        return replay;
    }

    /** It is called between records, and may throw in order to end the journey there. */
    void onProgress(Runnable listener) {
        onProgress = listener;
    }

    /** A copy of an observed checkpoint would save no replay, and keep all its memory. */
    void remember() {
        if (!replay().stretch().isObserved()) {
            snapshots.keep(replay());
        }
        pace.restart();
    }

    /** To be called often on the way forwards, with no traps armed. */
    void passBy() {
        onProgress.run();
        if (pace.isDue()) {
            remember();
        }
    }

    private long pageFaults() {
        return replay().group().processes().stream()
                .flatMap(process -> TaskStat.of(process.tracee().pid()).stream())
                .mapToLong(TaskStat::minorFaults)
                .sum();
    }

    PositionedReplay seek(Position target) {
        PositionedReplay moving = startFor(target);
        if (moving.place().isBefore(target.place)) {
            while (moving.place().isBefore(target.place)) {
                int distance = moving.recordsBefore(target.place);
                playTo(moving, target.place.plus(distance > FEW_RECORDS ? -distance / APPROACH_FACTOR : 0));
                remember();
            }
        } else if (moving.position().moves.isEmpty() && !target.moves.isEmpty()) {
            remember();
        }
        for (Move move : target.movesFrom(moving.position()).orElseThrow()) {
            Position reached = moving.position().then(move);
            long startNs = System.nanoTime();
            moving.make(move);
            moving.arriveAt(reached);
            if (System.nanoTime() - startNs > SLOW_MOVE_NS && !(move instanceof Move.Steps && reached.equals(target))) {
                remember();
            }
        }
        return moving;
    }

    private void playTo(PositionedReplay moving, RecordPosition limit) {
        while (moving.place().isBefore(limit)) {
            passBy();
            moving.play(Math.min(LONGEST_RUN, moving.recordsBefore(limit)), RunSpan.EVERYTHING, TrapHandler.NONE);
        }
    }

    private PositionedReplay startFor(Position target) {
        Optional<PositionedReplay> snapshot = snapshots.nearest(target);
        PositionedReplay present = replay;
        if (present != null
                && present.place().stretch() == target.place.stretch()
                && Snapshots.leadsTo(present.position(), target)
                && snapshot.filter(other -> Snapshots.isNearer(other.position(), present.position()))
                        .isEmpty()) {
            return present;
        }
        discard();
        replay = snapshot.map(PositionedReplay::copy)
                .orElseGet(() -> new PositionedReplay(history, target.place.stretch()));
        if (snapshot.isEmpty()) {
            remember();
        }
        pace.restart();
        return replay();
    }

    /** Says where the replay stood when it diverged. */
    String describe(Diverged failure) {
        return replay == null
                ? "a checkpoint: " + failure.getMessage()
                : replay.group().locate(failure).describe();
    }

    /** For a replay whose state is no longer that of its position. */
    void discard() {
        if (replay != null) {
            replay.close();
            replay = null;
        }
    }

    @Override
    public void close() {
        discard();
        snapshots.close();
    }
}
