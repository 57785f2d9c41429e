package dev.forensics.debug.travel;

import dev.forensics.replay.engine.InstalledProbe;
import dev.forensics.replay.engine.RunSpan;
import dev.forensics.replay.engine.TrapHandler;
import dev.forensics.trace.event.EventTag;
import dev.forensics.x86.code.Comparison;
import dev.forensics.x86.code.StateComparisons;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.Set;
import java.util.function.BooleanSupplier;

/**
 * Runs forwards over calls of some functions without stopping at them, up to the leg in which one gets a certain first
 * argument. Probes in the process count such calls, and are read after each slice of records.
 */
record CallFilter(Traveller traveller, Set<Long> entries, BooleanSupplier goesOn) {
    private static final int SLICE_RECORDS = 2048;
    private static final long COUNTER_START = Long.MAX_VALUE;

    /** Two probes this close may each rely on bytes that the other changes. */
    private static final int PROBE_REACH = 32;

    /** No probe may be there when these change the mappings or the code. */
    private static final Set<Integer> UNPROBED =
            Set.of(EventTag.PATCH, EventTag.MAP, EventTag.ADDRESS_SPACE, EventTag.FORK, EventTag.PROCESS_END);

    /** It may stop early, but never after such a call. */
    void skip(Collection<Long> arguments, RecordPosition limit) {
        Position origin = traveller.replay().position();
        Position reached = limit.start();
        for (long argument : arguments) {
            traveller.seek(origin);
            traveller.seek(lastClear(argument, reached.place, SLICE_RECORDS));
            reached = lastClear(argument, reached.place, 1);
        }
        traveller.seek(arguments.isEmpty() ? origin : reached);
    }

    /** The start of the first slice that is not known to be free of such calls. */
    private Position lastClear(long argument, RecordPosition limit, int sliceRecords) {
        PositionedReplay replay = traveller.replay();
        while (replay.place().isBefore(limit) && goesOn.getAsBoolean()) {
            traveller.passBy();
            Position start = replay.position();
            if (!mayBeProbed(replay)) {
                replay.play(1, TrapHandler.NONE);
            } else if (!playsClear(replay, argument, Math.min(sliceRecords, replay.recordsBefore(limit)))) {
                return start;
            }
        }
        return replay.position();
    }

    private static boolean mayBeProbed(PositionedReplay replay) {
        return !replay.isAfterLastRecord() && !UNPROBED.contains(replay.tag());
    }

    private boolean playsClear(PositionedReplay replay, long argument, int records) {
        List<Comparison> comparisons =
                List.of(StateComparisons.ofArgument(0, argument), new Comparison.HitCount(COUNTER_START));
        List<InstalledProbe> probes = new ArrayList<>();
        // Highest first, because a probe's jump may depend on the bytes after it.
        entries.stream()
                .sorted(Comparator.reverseOrder())
                .forEach(entry -> InstalledProbe.install(replay.process(), entry, comparisons)
                        .ifPresent(probe -> probes.add(0, probe)));
        var memory = replay.process().memory();
        probes.forEach(probe -> memory.writeLong(probe.probe().dataAddress(), COUNTER_START));
        boolean isClear = probes.size() == entries.size();
        for (RecordPosition end = replay.place().plus(records);
                isClear && replay.place().isBefore(end) && mayBeProbed(replay); ) {
            isClear = !endsNearEntry(replay);
            if (isClear) {
                replay.play(replay.recordsBefore(end), RunSpan.EVERYTHING, TrapHandler.NONE);
            }
        }
        isClear &=
                probes.stream().allMatch(probe -> memory.readLong(probe.probe().dataAddress()) == COUNTER_START);
        probes.forEach(InstalledProbe::close);
        return isClear;
    }

    /** The engine finds the end of such a leg with a probe of its own. */
    private boolean endsNearEntry(PositionedReplay replay) {
        return replay.isLeg()
                && replay.endPc().stream()
                        .anyMatch(pc -> entries.stream().anyMatch(entry -> Math.abs(pc - entry) < PROBE_REACH));
    }
}
