package dev.forensics.report.trail;

import dev.forensics.debug.events.Quoting;
import dev.forensics.debug.travel.Position;
import dev.forensics.debug.travel.TravelStop;
import dev.forensics.report.scene.CrashScene;
import dev.forensics.report.scene.EventOverview;
import dev.forensics.report.scene.OtherScenes;
import dev.forensics.report.scene.TrailLink;
import dev.forensics.report.unwind.StackFrame;
import dev.forensics.trace.syscall.SyscallNumbers;
import dev.forensics.x86.dataflow.Inflow;
import dev.forensics.x86.dataflow.MemoryAccess;
import dev.forensics.x86.dataflow.Operation;
import dev.forensics.x86.dataflow.ValueLocation;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Follows a value backwards in time. In a register, it steps back to the instruction that wrote it. In memory, it runs
 * back to a watchpoint, which crosses threads and seconds at once, and goes on in the process that wrote shared memory. Each instruction found says where to look next.
 * Where a value was computed from several others, each is tried in turn, and kept only if it leads to an input.
 */
public final class ValueFollower {
    private static final int MOST_STEPS = 5000;
    private static final int MOST_BRANCH_STEPS = 400;
    private static final int MOST_WRITES = 60;

    public enum Goal {
        /** Why an address is invalid. */
        BAD_ADDRESS,
        BAD_NUMBER,
        /** Since when the program has had a pointer. Writes are not collected. */
        AGE_OF_POINTER
    }

    private final CrashScene home;
    private final OtherScenes others;
    private final Trail trail = new Trail();
    private final boolean staysInAllocator;
    private CrashScene scene;
    private Goal goal;
    private int tid;
    private int stepsLeft = MOST_STEPS;
    private int branchDepth;

    private ValueFollower(CrashScene scene, OtherScenes others, int tid, Goal goal) {
        this.home = scene;
        this.others = others;
        this.scene = scene;
        this.tid = tid;
        this.goal = goal;
        this.staysInAllocator = goal == Goal.BAD_ADDRESS && scene.frames().areInAllocator(scene.stack(tid));
    }

    /** Leaves the scene where the trail ends, or where it left this process. */
    public static Trail follow(CrashScene scene, int tid, ValueLocation place, Goal goal) {
        try (OtherScenes others = new OtherScenes(scene)) {
            ValueFollower follower = new ValueFollower(scene, others, tid, goal);
            follower.trail.end = follower.follow(place);
            return follower.trail;
        }
    }

    private Trail.End follow(ValueLocation first) {
        ValueLocation start = first;
        ValueLocation place = start;
        while (true) {
            long value = scene.value(tid, place);
            trail.values.add(value);
            TrailLink read = place instanceof ValueLocation.InMemory memory && !place.equals(start)
                    ? linkOfRead(memory, value)
                    : null;
            Found found = findLastWrite(place, value);
            if (found.end == Trail.End.OBSERVED && goal != Goal.AGE_OF_POINTER && branchDepth == 0) {
                Optional.ofNullable(read).ifPresent(trail::addStep);
                Optional<ValueLocation.InMemory> older = new ObservedSteps(scene, trail, tid).cross(found.place);
                if (older.isEmpty()) {
                    return trail.end;
                }
                start = older.get();
                place = start;
                continue;
            } else if (found.end != null) {
                trail.lastRead = found.end.isOpen() ? read : null;
                return found.end;
            }
            Operation operation = scene.operation(tid);
            Inflow inflow = Inflow.into(found.place, scene.value(tid, found.place), operation);
            List<ValueLocation> sources = inflow.isCopy() ? inflow.sources() : narrow(inflow.sources(), operation);
            if (sources.contains(ValueLocation.InRegister.STACK_POINTER)
                    || (inflow.isCopy() && sources.stream().allMatch(this::isConstant))) {
                noteOrigin(place, value, operation, "is set here");
                return Trail.End.CONSTANT;
            } else if (sources.size() != 1) {
                if (goal != Goal.AGE_OF_POINTER && reachesInput(sources)) {
                    return Trail.End.INPUT;
                }
                noteOrigin(place, value, operation, "is computed here");
                return Trail.End.COMPUTED;
            }
            place = sources.get(0);
            noteLoad(place, operation);
        }
    }

    private @Nullable TrailLink linkOfRead(ValueLocation.InMemory place, long value) {
        if (goal == Goal.AGE_OF_POINTER || branchDepth > 0) {
            return null;
        }
        String text = Quoting.hex(value) + " is read from " + scene.describe(place.address()) + ".";
        return scene.links().here("read", text, tid, scene.operation(tid).text());
    }

    private boolean isConstant(ValueLocation place) {
        return place instanceof ValueLocation.InMemory memory && scene.memory().isConstant(memory.address());
    }

    /** The part of a place that an instruction wrote, or else why there is no such instruction. */
    private record Found(ValueLocation place, Trail.@Nullable End end) {}

    private Found findLastWrite(ValueLocation place, long value) {
        if (scene.isObserved()) {
            return new Found(place, Trail.End.OBSERVED);
        }
        Found found = place instanceof ValueLocation.InRegister register
                ? findWrite(register, value)
                : findWrite((ValueLocation.InMemory) place, value);
        // A call that was under way when the exact stretch began has no instruction in it to be found at.
        boolean hasChanged = found.end == Trail.End.OBSERVED && scene.value(tid, found.place) != value;
        return hasChanged ? new Found(place, Trail.End.LOST) : found;
    }

    private Found findWrite(ValueLocation.InRegister place, long value) {
        boolean maySkip = true;
        for (int steps = 0; stepsLeft-- > 0 && scene.hasTime(); steps++) {
            if (maySkip && RegisterSkip.isWorthwhile(place, steps)) {
                RegisterSkip.Result skip = RegisterSkip.back(scene, tid, place);
                if (skip == RegisterSkip.Result.NOTHING_FOUND) {
                    return new Found(place, Trail.End.atStart(scene));
                }
                maySkip = skip == RegisterSkip.Result.DONE;
            }
            long event = scene.event();
            if (!scene.stepBack(tid)) {
                return new Found(place, Trail.End.atStart(scene));
            }
            Operation operation = scene.operation(tid);
            boolean isResult = place.isPartOf(ValueLocation.InRegister.RESULT);
            if (isResult && operation.isSystemCall()) {
                trail.origin = scene.links()
                        .here(
                                "result",
                                "The value " + Quoting.hex(value) + " is the result of a system call.",
                                tid,
                                null,
                                event - 1);
                return new Found(place, Trail.End.KERNEL);
            } else if (isResult && operation.isReturn() && returnsFromAllocator()) {
                trail.origin = scene.links()
                        .here("origin", "The pointer " + Quoting.hex(value) + " is returned here.", tid, null);
                return new Found(place, Trail.End.ALLOCATOR);
            } else if (operation.writes(place)) {
                return new Found(place, null);
            } else if (scene.value(tid, place) != value) {
                return new Found(place, Trail.End.LOST);
            }
        }
        return new Found(place, Trail.End.LIMIT);
    }

    private boolean returnsFromAllocator() {
        List<StackFrame> stack = scene.stack(tid);
        // Without debug files, the allocator's inner functions have no names. To stop early only makes a pointer
        // younger.
        return (scene.frames().areInAllocator(stack) && !staysInAllocator)
                || (goal == Goal.AGE_OF_POINTER
                        && (stack.isEmpty()
                                || (scene.frames().isRuntime(stack.get(0))
                                        && stack.get(0).function() == null)));
    }

    private Found findWrite(ValueLocation.InMemory place, long value) {
        while (stepsLeft-- > 0 && trail.writes.size() < MOST_WRITES && scene.hasTime()) {
            CrashScene.Writer writer = scene.backToWrite(place).orElse(null);
            if (writer == null) {
                return new Found(place, Trail.End.atStart(scene));
            }
            tid = writer.tid();
            if (writer.cause() == TravelStop.Cause.ELSEWHERE) {
                return findForeignWrite(place, value);
            } else if (writer.cause() == TravelStop.Cause.EVENT) {
                int call = scene.registers(tid).callNumber();
                boolean isInput = EventOverview.INPUT_CALLS.contains(call)
                        || call == SyscallNumbers.PREAD64
                        || call == SyscallNumbers.PREADV;
                String text = (isInput ? "Input puts " : "The kernel puts ") + Quoting.hex(value) + " at "
                        + scene.describe(place.address()) + ".";
                noteWrite(
                        scene.links().here(isInput ? "input" : "result", text, tid, null, writer.event()),
                        place,
                        false,
                        true);
                return new Found(place, isInput ? Trail.End.INPUT : Trail.End.KERNEL);
            }
            Operation operation = scene.operation(tid);
            MemoryAccess store = operation.store().orElse(null);
            if (store == null) {
                return new Found(place, Trail.End.LOST);
            }
            ValueLocation.InMemory written = store.location();
            if (written.overlaps(place)) {
                long first = Math.max(place.address(), written.address());
                long end = Math.min(place.address() + place.size(), written.address() + written.size());
                boolean isByAllocator = goal != Goal.AGE_OF_POINTER && noteStore(place, value, operation, store);
                return new Found(
                        new ValueLocation.InMemory(first, (int) (end - first)),
                        isByAllocator ? Trail.End.ALLOCATOR : null);
            }
        }
        return new Found(place, Trail.End.LIMIT);
    }

    /** A pointer's age is compared with the calls of its own process, so that search stays there. */
    private Found findForeignWrite(ValueLocation.InMemory place, long value) {
        OtherScenes.Arrival arrival = goal == Goal.AGE_OF_POINTER
                ? null
                : others.followWrite(scene, place).orElse(null);
        if (arrival == null) {
            return new Found(place, Trail.End.ELSEWHERE);
        }
        scene = arrival.scene();
        tid = scene.currentTid();
        return findWrite(arrival.place(), value);
    }

    /** Returns whether the trail ends there, because the allocator wrote its own bookkeeping. */
    private boolean noteStore(ValueLocation.InMemory place, long value, Operation operation, MemoryAccess store) {
        ValueLocation.InMemory written = store.location();
        boolean isSpill = scene.isOnStack(tid, place.address()) && store.isFrameSlot();
        if (isSpill && trail.firstSeenWrite().isPresent()) {
            return false;
        }
        long old = scene.value(tid, place);
        String text = Quoting.hex(value) + " is written to " + scene.describe(place.address())
                + (old == value ? "." : ", over " + Quoting.hex(old) + ".");
        TrailLink link = scene.links().here("write", text, tid, operation.text());
        boolean isLibrary = !link.stack().isEmpty()
                && scene.frames().isInLibrary(link.stack().get(0));
        noteWrite(
                link,
                place,
                isSpill,
                !isSpill && (isLibrary || written.size() != place.size() || operation.isStringInstruction()));
        return !isSpill && !staysInAllocator && scene.frames().areInAllocator(link.stack());
    }

    private void noteWrite(TrailLink link, ValueLocation.InMemory place, boolean isSpill, boolean isBulk) {
        boolean replacedPointer = place.size() == Long.BYTES && scene.memory().isMapped(scene.value(tid, place));
        trail.writes.add(new Trail.Write(
                link,
                isSpill,
                isBulk,
                replacedPointer,
                branchDepth > 0,
                scene.frames().areInAllocator(link.stack())));
    }

    private void noteOrigin(ValueLocation place, long value, Operation operation, String how) {
        if (goal != Goal.AGE_OF_POINTER && branchDepth == 0) {
            TrailLink last = trail.writes.isEmpty()
                    ? null
                    : trail.writes.get(trail.writes.size() - 1).link();
            TrailLink origin = scene.links()
                    .here("origin", "The value " + Quoting.hex(value) + " " + how + ".", tid, operation.text());
            boolean isLastWrite = place instanceof ValueLocation.InMemory
                    && last != null
                    && !last.inferred()
                    && last.stack().equals(origin.stack());
            trail.origin = isLastWrite ? last : origin;
        }
    }

    private void noteLoad(ValueLocation source, Operation operation) {
        Optional<ValueLocation.InRegister> pointer = operation.load().flatMap(MemoryAccess::pointer);
        if (source instanceof ValueLocation.InMemory memory
                && branchDepth == 0
                && scene.serial() == home.serial()
                && pointer.isPresent()
                && !scene.isOnStack(tid, memory.address())) {
            trail.loads.add(
                    new Trail.Load(scene.position(), tid, pointer.get(), memory.address(), trail.writes.size()));
        }
    }

    /** In a sum of a valid pointer and a number, the pointer says how old the address is, and the number why it is bad. */
    private List<ValueLocation> narrow(List<ValueLocation> sources, Operation operation) {
        if (goal == Goal.BAD_NUMBER || sources.size() != 2 || !operation.isSum()) {
            return sources;
        }
        List<ValueLocation> pointers = sources.stream()
                .filter(source -> scene.memory().isMapped(scene.value(tid, source)))
                .toList();
        if (pointers.size() != 1) {
            return sources;
        } else if (goal == Goal.AGE_OF_POINTER) {
            return pointers;
        }
        goal = Goal.BAD_NUMBER;
        return sources.stream().filter(source -> !pointers.contains(source)).toList();
    }

    private boolean reachesInput(List<ValueLocation> sources) {
        Position fork = scene.position();
        CrashScene forkScene = scene;
        int forkTid = tid;
        int writes = trail.writes.size();
        goal = Goal.BAD_NUMBER;
        branchDepth++;
        for (ValueLocation source : sources) {
            stepsLeft = branchDepth == 1 ? MOST_BRANCH_STEPS : stepsLeft;
            if (follow(source) == Trail.End.INPUT) {
                return true;
            }
            trail.writes.subList(writes, trail.writes.size()).clear();
            trail.origin = null;
            scene = forkScene;
            tid = forkTid;
            scene.seek(fork);
        }
        branchDepth--;
        return false;
    }
}
