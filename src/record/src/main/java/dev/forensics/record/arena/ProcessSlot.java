package dev.forensics.record.arena;

import dev.forensics.agent.Abi;
import org.jspecify.annotations.Nullable;

/** A {@code struct process}: one address space's counters, its end, and its mailbox. */
public final class ProcessSlot {
    private static final int MAILBOX_STATE_MASK = 3;

    private final int index;
    private final SharedWords words;

    /** What a thread is waiting for. {@code ticket} tells it from the thread's later requests. */
    public record Request(int ticket, int kind, int thread, long first, long second, long third) {
        /** The address of the asking thread's block. */
        public long threadBlock() {
            return Abi.THREADS_START + (long) thread * Abi.THREAD_BLOCK_BYTES;
        }
    }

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

    /** Its threads count as running until each has reached the agent's wait. */
    public void open(long serial, long events, GroupSlot group, int threads) {
        words.setLong(Abi.PROCESS_AT_SERIAL, serial);
        words.setLong(Abi.PROCESS_AT_EVENTS, events);
        words.setInt(Abi.PROCESS_AT_FREE_RUNNERS, threads);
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

    public boolean startsByCheckpoint() {
        return words.getInt(Abi.PROCESS_AT_STARTED_BY_CHECKPOINT) != 0;
    }

    public boolean isRunningFree() {
        return words.getInt(Abi.PROCESS_AT_FREE_RUNNERS) != 0;
    }

    /** Decides whether its forked children join its group. */
    public void setSharesMemory(boolean shares) {
        words.setInt(Abi.PROCESS_AT_SHARES_MEMORY, shares ? 1 : 0);
    }

    public void askForTracker() {
        words.setInt(Abi.PROCESS_AT_WANTS_TRACKER, 1);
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

    public boolean hasLoggedEnd() {
        return words.getInt(Abi.PROCESS_AT_HAS_LOGGED_END) != 0;
    }

    public @Nullable Request request() {
        int ticket = words.getInt(Abi.PROCESS_AT_MAILBOX);
        if ((ticket & MAILBOX_STATE_MASK) != Abi.MAILBOX_POSTED) {
            return null;
        }
        return new Request(
                ticket,
                words.getInt(Abi.PROCESS_AT_REQUEST),
                Integer.remainderUnsigned(words.getInt(Abi.PROCESS_AT_REQUEST_THREAD), Abi.MAX_THREADS),
                words.getLong(Abi.PROCESS_AT_ARGUMENTS),
                words.getLong(Abi.PROCESS_AT_ARGUMENTS + Long.BYTES),
                words.getLong(Abi.PROCESS_AT_ARGUMENTS + 2 * Long.BYTES));
    }

    /** False once the thread has given up and run on, so that what was read of it since may be stale. */
    public boolean isWaitingFor(Request request) {
        return words.getInt(Abi.PROCESS_AT_MAILBOX) == request.ticket;
    }

    public boolean answer(Request request, int answer, long value) {
        if (!isWaitingFor(request)) {
            return false;
        }
        words.setInt(Abi.PROCESS_AT_ANSWER, answer);
        words.setLong(Abi.PROCESS_AT_VALUE, value);
        boolean isTaken = words.swapInt(Abi.PROCESS_AT_MAILBOX, request.ticket, request.ticket | Abi.MAILBOX_ANSWERED);
        words.wake(Abi.PROCESS_AT_MAILBOX, Integer.MAX_VALUE);
        return isTaken;
    }
}
