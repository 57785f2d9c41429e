package dev.forensics.record.arena;

import dev.forensics.agent.Abi;

/** A {@code struct parallel}: what a group's processes share in order to run side by side. */
public final class ParallelSlot {
    private final SharedWords words;

    ParallelSlot(SharedWords words) {
        this.words = words;
    }

    /** While this is on, no process begins to run alone, and those that do are preempted. */
    public void setRecall(boolean isOn) {
        words.setFlag(Abi.PARALLEL_AT_RECALLS, Abi.RECALL_BY_RECORDER, isOn);
    }

    /** How often a process has begun to run alone. */
    public long runs() {
        return words.getLong(Abi.PARALLEL_AT_RUNS);
    }

    /** Of the members' time in user code, with the token. */
    public long heldTicks() {
        return words.getLong(Abi.PARALLEL_AT_HELD_TICKS);
    }

    public long loneTicks() {
        return words.getLong(Abi.PARALLEL_AT_LONE_TICKS);
    }

    public long hotPages() {
        long pages = 0;
        int ranges = Math.min(words.getInt(Abi.PARALLEL_AT_HOT_COUNT), Abi.MAX_HOT_RANGES);
        for (int range = 0; range < ranges; range++) {
            int at = Abi.PARALLEL_AT_HOT + range * Abi.PAGE_RANGE_SIZE;
            pages += Integer.toUnsignedLong(words.getInt(at + Integer.BYTES) - words.getInt(at));
        }
        return pages;
    }

    /** For a group at rest, whose members must all lift their guards before they run on. */
    public void forgetHotPages() {
        words.setInt(Abi.PARALLEL_AT_HOT_COUNT, 0);
        words.addInt(Abi.PARALLEL_AT_HOT_VERSION, 1);
    }

    /** For a group at rest. A process may have been killed while it counted here. */
    void startAfresh() {
        words.setInt(Abi.PARALLEL_AT_LONE_RUNNERS, 0);
        words.setInt(Abi.PARALLEL_AT_RECALLS, 0);
    }
}
