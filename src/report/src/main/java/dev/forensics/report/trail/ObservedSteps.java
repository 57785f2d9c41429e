package dev.forensics.report.trail;

import dev.forensics.debug.events.Quoting;
import dev.forensics.linux.sys.Kernel;
import dev.forensics.report.inference.BytePattern;
import dev.forensics.report.inference.InputSearch;
import dev.forensics.report.inference.MemoryHistory;
import dev.forensics.report.inference.SceneThread;
import dev.forensics.report.scene.CrashScene;
import dev.forensics.report.scene.TrailLink;
import dev.forensics.x86.cpu.Registers;
import dev.forensics.x86.dataflow.OriginSearch;
import dev.forensics.x86.dataflow.ValueLocation;
import dev.forensics.x86.dataflow.ValueOrigin;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Takes a trail through an observed stretch by inference, from a checkpoint in it or from the start of the exact one after. */
record ObservedSteps(CrashScene scene, Trail trail, int tid) {
    private static final int BYTES_AROUND = 256;

    /** Returns where the value lies if the trail can go on exactly from where the scene then stands. Else it has ended. */
    Optional<ValueLocation.InMemory> cross(ValueLocation place) {
        return place instanceof ValueLocation.InRegister register
                ? findLoad(register).flatMap(this::findChange)
                : findChange((ValueLocation.InMemory) place);
    }

    private Optional<ValueLocation.InMemory> findLoad(ValueLocation.InRegister place) {
        long value = scene.value(tid, place);
        ValueOrigin origin =
                OriginSearch.of(new SceneThread(scene, tid), scene.registers(tid), place, BytePattern.isRare(value));
        if (origin instanceof ValueOrigin.Loaded load) {
            long address = load.place().address();
            String text = Quoting.hex(load.value()) + " was loaded from " + scene.describe(address)
                    + ", which still holds it.";
            trail.addStep(link("read", text, load.registers(), load.value(), Quoting.hex(address)));
            return Optional.of(load.place());
        } else if (origin instanceof ValueOrigin.Constant constant) {
            noteOrigin(constant.value(), "was set here", constant.registers(), Trail.End.CONSTANT);
        } else if (origin instanceof ValueOrigin.Returned result) {
            noteOrigin(result.value(), "was returned by this call", result.registers(), Trail.End.RETURNED);
            findInput(BytePattern.of(result.value()), scene.timeNs(), Trail.End.RETURNED);
        } else {
            if (origin instanceof ValueOrigin.Unconfirmed doubt) {
                trail.remark = " The instructions point to "
                        + scene.describe(doubt.place().address())
                        + ", but the memory there does not confirm it: it may have been written again.";
            }
            findInput(BytePattern.of(value), scene.timeNs(), Trail.End.UNKNOWN_ORIGIN);
        }
        return Optional.empty();
    }

    private void noteOrigin(long value, String how, Registers registers, Trail.End end) {
        TrailLink origin = link("origin", "The value " + Quoting.hex(value) + " " + how + ".", registers, value, null);
        trail.addStep(origin);
        trail.origin = origin;
        trail.end = end;
    }

    private TrailLink link(String kind, String text, Registers registers, long value, @Nullable String address) {
        return scene.links()
                .withRegisters(registers, kind, text, tid)
                .inferredFrom(new TrailLink.Evidence(address, Quoting.hex(value), null, null, null, null));
    }

    private Optional<ValueLocation.InMemory> findChange(ValueLocation.InMemory place) {
        BytePattern pattern = patternAt(place);
        MemoryHistory history = MemoryHistory.of(scene, tid, place);
        // Of several observed stretches that left the place alone, only the earliest is worth a link.
        int last = trail.writes.size() - 1;
        if (last >= 0
                && trail.writes.get(last).link().kind().equals(history.link().kind())) {
            trail.writes.remove(last);
        }
        trail.addStep(history.link());
        if (history.outcome() == MemoryHistory.Outcome.OLDER_THAN_OBSERVING) {
            return Optional.of(place);
        }
        Trail.End before = scene.checkpoints().startsInWindow() ? Trail.End.BEFORE_CHECKPOINTS : Trail.End.WINDOW;
        findInput(
                pattern,
                history.heldSinceNs(),
                history.outcome() == MemoryHistory.Outcome.DIFFERED ? Trail.End.OBSERVED : before);
        return Optional.empty();
    }

    private BytePattern patternAt(ValueLocation.InMemory place) {
        int before = scene.memory().isMapped(place.address() - BYTES_AROUND)
                ? BYTES_AROUND
                : (int) (place.address() % Kernel.PAGE_BYTES);
        byte[] memory =
                scene.read(new ValueLocation.InMemory(place.address() - before, before + place.size() + BYTES_AROUND));
        return memory.length < before + place.size()
                ? BytePattern.of(scene.value(tid, place))
                : new BytePattern(memory, before, place.size());
    }

    private void findInput(BytePattern pattern, long untilNs, Trail.End end) {
        InputSearch search = new InputSearch(scene, pattern, untilNs);
        search.link().ifPresent(trail::addStep);
        trail.remark += search.caveat();
        trail.end = end;
    }
}
