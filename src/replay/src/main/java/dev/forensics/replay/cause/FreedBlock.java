package dev.forensics.replay.cause;

import dev.forensics.linux.cpu.Registers;
import dev.forensics.replay.inspect.Quoting;
import dev.forensics.replay.travel.Direction;
import dev.forensics.replay.travel.Position;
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
record FreedBlock(long block, Link free, @Nullable Link allocation) {
    /** The scene stands at the use, and is left anywhere. */
    static Optional<FreedBlock> find(Scene scene, int tid, Place pointer, List<String> warnings) {
        Registers atUse = scene.registers(tid);
        long useEvent = scene.event();
        Trail age = Follower.follow(scene, tid, pointer, Follower.Goal.AGE_OF_POINTER);
        if (age.end == Trail.End.CONSTANT || age.end == Trail.End.KERNEL) {
            return Optional.empty();
        }
        age.values.remove(0L);
        Set<Long> resizes = scene.functions(Allocator.RESIZES);
        Set<Long> entries = new HashSet<>(scene.functions(Allocator.RELEASES));
        entries.addAll(resizes);
        // The using instruction may be a busy one, so it only gets its breakpoint for the run up to the next event.
        Set<Long> entriesAndUse = new HashSet<>(entries);
        entriesAndUse.add(atUse.pc());
        boolean isNearUse = scene.event() == useEvent;
        while (scene.hasTime()) {
            if (!scene.runTo(Direction.FORWARD, isNearUse ? entriesAndUse : entries)
                    || scene.event() > useEvent - (isNearUse ? 0 : 1)) {
                if (isNearUse || !scene.hasTime()) {
                    break;
                }
                scene.seekEvent(useEvent - 1);
                isNearUse = true;
                continue;
            }
            int freer = scene.currentTid();
            Registers registers = scene.registers(freer);
            long block = registers.get(Registers.RDI);
            if (isNearUse && freer == tid && registers.equals(atUse)) {
                return Optional.empty();
            } else if (entries.contains(registers.pc())
                    && age.values.contains(block)
                    && (!resizes.contains(registers.pc()) || moves(scene, freer, block))) {
                Link free = scene.linkOfCall("free", "The block at " + Quoting.hex(block) + " is freed.", freer);
                return Optional.of(new FreedBlock(block, free, age.end == Trail.End.ALLOCATOR ? age.origin : null));
            }
        }
        if (!scene.hasTime()) {
            warnings.add("the time limit ended the search for a use of freed memory; --time-limit gives it longer");
        }
        return Optional.empty();
    }

    /** Whether realloc gives the block up. The scene is at its entry, before and after. */
    private static boolean moves(Scene scene, int tid, long block) {
        Position entry = scene.position();
        Set<Long> back = Set.of(scene.readLong(scene.registers(tid).get(Registers.RSP)));
        boolean hasReturned = scene.runTo(Direction.FORWARD, back, tid);
        long result = hasReturned ? scene.registers(tid).get(Registers.RAX) : 0;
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
