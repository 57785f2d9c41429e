package dev.forensics.record.arena;

import dev.forensics.agent.Abi;

/** A {@code struct process}: one address space's place in the service, its counters and its end. */
public final class ProcessSlot {
    private final int index;
    private final SharedWords words;

    ProcessSlot(int index, SharedWords words) {
        this.index = index;
        this.words = words;
    }

    public int index() {
        return index;
    }

    boolean claim() {
        return words.swapInt(Abi.PROCESS_AT_STATE, Abi.PROCESS_UNUSED, Abi.PROCESS_CLAIMED);
    }

    public void open(long serial, long events, GroupSlot group) {
        words.setLong(Abi.PROCESS_AT_SERIAL, serial);
        words.setLong(Abi.PROCESS_AT_EVENTS, events);
        moveTo(group);
        words.setInt(Abi.PROCESS_AT_STATE, Abi.PROCESS_LIVE);
    }

    public void free() {
        words.clear(Abi.PROCESS_AT_GROUP, Abi.PROCESS_SIZE);
        words.setInt(Abi.PROCESS_AT_STATE, Abi.PROCESS_UNUSED);
    }

    public int state() {
        return words.getInt(Abi.PROCESS_AT_STATE);
    }

    public int groupIndex() {
        return Integer.remainderUnsigned(words.getInt(Abi.PROCESS_AT_GROUP), Abi.MAX_GROUPS);
    }

    public void moveTo(GroupSlot group) {
        words.setInt(Abi.PROCESS_AT_GROUP, group.index());
    }

    public int ownPid() {
        return words.getInt(Abi.PROCESS_AT_PID);
    }

    public int parentIndex() {
        return words.getInt(Abi.PROCESS_AT_PARENT);
    }

    public long serial() {
        return words.getLong(Abi.PROCESS_AT_SERIAL);
    }

    public long events() {
        return words.getLong(Abi.PROCESS_AT_EVENTS);
    }

    public long trappedCalls() {
        return words.getLong(Abi.PROCESS_AT_TRAPPED_CALLS);
    }

    /** Observed ones that were overwritten before they were drained. */
    public long lostEvents() {
        return words.getLong(Abi.PROCESS_AT_LOST_EVENTS);
    }

    public boolean hasExactEnd() {
        return words.getInt(Abi.PROCESS_AT_HAS_EXACT_END) != 0;
    }

    public boolean sharesMemory() {
        return words.getInt(Abi.PROCESS_AT_SHARES_MEMORY) != 0;
    }

    /** Whether it runs without the token, in an exact group. */
    /** Whether one of its threads has ever let others run while it had one. */
    public boolean hasHeldRobustLock() {
        return words.getInt(Abi.PROCESS_AT_HAS_HELD_ROBUST_LOCK) != 0;
    }

    public boolean runsAlone() {
        return words.getInt(Abi.PROCESS_AT_RUNS_ALONE) != 0;
    }

    /** Whether a holder that recalls the lone runners waits for it. */
    public boolean countsAsLone() {
        return words.getInt(Abi.PROCESS_AT_COUNTS_AS_LONE) != 0;
    }

    public boolean startsByCheckpoint() {
        return words.getInt(Abi.PROCESS_AT_STARTED_BY_CHECKPOINT) != 0;
    }

    /** Decides whether its forked children join its group. */
    public void setSharesMemory(boolean shares) {
        words.setInt(Abi.PROCESS_AT_SHARES_MEMORY, shares ? 1 : 0);
    }

    public int endKind() {
        return words.getInt(Abi.PROCESS_AT_END_KIND);
    }

    public int endCode() {
        return words.getInt(Abi.PROCESS_AT_END_CODE);
    }

    public int endTid() {
        return words.getInt(Abi.PROCESS_AT_END_TID);
    }

    public long endPc() {
        return words.getLong(Abi.PROCESS_AT_END_PC);
    }

    /** Since it handled SIGTERM. Zero if it did not, or has caught a crash. */
    public long endAfterStopNs() {
        return words.getLong(Abi.PROCESS_AT_END_AFTER_STOP_NS);
    }

    public boolean hasLoggedEnd() {
        return words.getInt(Abi.PROCESS_AT_HAS_LOGGED_END) != 0;
    }

    /** Not zero while a request waits in the process's mailbox. */
    public int postedTicket() {
        return words.getInt(Abi.PROCESS_AT_POSTED_TICKET);
    }

    void announceAnswer(int ticket) {
        words.swapInt(Abi.PROCESS_AT_POSTED_TICKET, ticket, 0);
        words.wake(Abi.PROCESS_AT_POSTED_TICKET, Integer.MAX_VALUE);
    }
}
