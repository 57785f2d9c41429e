package dev.forensics.report.cause;

import dev.forensics.debug.events.Quoting;
import dev.forensics.debug.travel.Direction;
import dev.forensics.debug.travel.Position;
import dev.forensics.report.scene.Allocators;
import dev.forensics.report.scene.CrashScene;
import dev.forensics.report.scene.TrailLink;
import dev.forensics.report.trail.Explanation;
import dev.forensics.report.trail.Trail;
import dev.forensics.report.trail.ValueFollower;
import dev.forensics.x86.cpu.CallingConvention;
import dev.forensics.x86.cpu.Registers;
import dev.forensics.x86.dataflow.ValueLocation;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Proof that a pointer dangles: its block was freed after the program obtained the pointer, and before it was used. An
 * earlier life of the same address does not count, and a later one does not excuse. No allocator's layout is needed.
 *
 * @param allocation null if the pointer is older than the window, or its trail was lost
 */
record FreedBlock(long block, TrailLink free, @Nullable TrailLink allocation) {
    /** A stop costs as much as thousands of calls, and a skip as much as this many stops. */
    private static final int STOPS_BEFORE_SKIP = 32;

    /** The scene stands at the use, and is left anywhere. */
    static Optional<FreedBlock> find(CrashScene scene, int tid, ValueLocation pointer, List<String> warnings) {
        Use use = new Use(tid, scene.registers(tid), scene.event());
        Trail age = ValueFollower.follow(scene, tid, pointer, ValueFollower.Goal.AGE_OF_POINTER);
        if (age.end == Trail.End.CONSTANT || age.end == Trail.End.KERNEL) {
            return Optional.empty();
        }
        // The oldest form of the pointer is the likeliest to be the start of its block.
        List<Long> blocks = new ArrayList<>(age.values);
        Collections.reverse(blocks);
        blocks.removeIf(value -> !scene.memory().isMapped(value));
        if (blocks.isEmpty() || !runToRelease(scene, blocks, use)) {
            if (!scene.hasTime()) {
                warnings.add("the time limit ended the search for a use of freed memory; --time-limit gives it longer");
            }
            return Optional.empty();
        }
        long block = scene.argument(scene.currentTid(), 0);
        TrailLink call =
                scene.links().ofCall("free", "The block at " + Quoting.hex(block) + " is freed.", scene.currentTid());
        TrailLink free =
                call.withAt(scene.frames().outsideDestructors(call.stack()).orElse(call.at()));
        return Optional.of(new FreedBlock(block, free, age.end == Trail.End.ALLOCATOR ? age.origin : null));
    }

    private record Use(int tid, Registers registers, long event) {}

    /** Goes forwards to the entry of the call that gives one of the blocks up. False if the use comes first. */
    private static boolean runToRelease(CrashScene scene, List<Long> blocks, Use use) {
        Set<Long> resizes = scene.functions(Allocators.RESIZES);
        Set<Long> entries = new HashSet<>(scene.functions(Allocators.RELEASES));
        entries.addAll(resizes);
        // The using instruction may be a busy one, so it only gets its breakpoint for the run up to the next event.
        Set<Long> entriesAndUse = new HashSet<>(entries);
        entriesAndUse.add(use.registers.pc());
        boolean isNearUse = scene.event() == use.event;
        long nextSkip = STOPS_BEFORE_SKIP;
        for (long stops = 0; scene.hasTime(); stops++) {
            if (stops >= nextSkip && !isNearUse) {
                long before = scene.event();
                scene.skipCalls(entries, blocks, use.event - 1);
                nextSkip = stops + (scene.event() > before ? STOPS_BEFORE_SKIP : stops);
            } else if (!scene.runTo(Direction.FORWARD, isNearUse ? entriesAndUse : entries)
                    || scene.event() > use.event - (isNearUse ? 0 : 1)) {
                if (isNearUse || !scene.hasTime()) {
                    break;
                }
                scene.seekEvent(use.event - 1);
                isNearUse = true;
                continue;
            }
            int tid = scene.currentTid();
            Registers registers = scene.registers(tid);
            long block = CallingConvention.argument(registers, 0);
            if (isNearUse && tid == use.tid && registers.equals(use.registers)) {
                break;
            } else if (entries.contains(registers.pc())
                    && blocks.contains(block)
                    && (!resizes.contains(registers.pc()) || moves(scene, tid, block))) {
                return true;
            }
        }
        return false;
    }

    /** Whether realloc gives the block up. The scene is at its entry, before and after. */
    private static boolean moves(CrashScene scene, int tid, long block) {
        Position entry = scene.position();
        Set<Long> back = Set.of(scene.readLong(CallingConvention.returnAddressAt(scene.registers(tid))));
        boolean hasReturned = scene.runTo(Direction.FORWARD, back, tid);
        long result = hasReturned ? CallingConvention.result(scene.registers(tid)) : 0;
        scene.seek(entry);
        return result != 0 && result != block;
    }

    void addTo(Explanation explanation, String reason) {
        explanation.blame(free, reason);
        if (allocation != null) {
            explanation.links.add(allocation);
        }
        explanation.end = allocation != null
                ? "The trail ends where the block was allocated."
                : "The block's allocation was not found in the window.";
    }
}
