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

    /** For a group at rest. A process may have been killed while it counted here. */
    void startAfresh() {
        words.setInt(Abi.PARALLEL_AT_LONE_RUNNERS, 0);
        words.setInt(Abi.PARALLEL_AT_RECALLS, 0);
    }
}
