package dev.forensics.record.arena;

import dev.forensics.agent.Abi;

/** A {@code struct group}: the token, the state, and the counter that orders events. */
public final class GroupSlot {
    private final int index;
    private final SharedWords words;

    GroupSlot(int index, SharedWords words) {
        this.index = index;
        this.words = words;
    }

    public int index() {
        return index;
    }

    public ParallelSlot parallel() {
        return new ParallelSlot(new SharedWords(words.memory(), words.base() + Abi.GROUP_AT_PARALLEL));
    }

    public long serial() {
        return words.getLong(Abi.GROUP_AT_SERIAL);
    }

    void setSerial(long serial) {
        words.setLong(Abi.GROUP_AT_SERIAL, serial);
    }

    public int segment() {
        return words.getInt(Abi.GROUP_AT_SEGMENT);
    }

    public int state() {
        return words.getInt(Abi.GROUP_AT_STATE);
    }

    public boolean changeState(int expected, int state) {
        return words.swapInt(Abi.GROUP_AT_STATE, expected, state);
    }

    /** For which an agent last ended exactness. */
    public int reason() {
        return words.getInt(Abi.GROUP_AT_REASON);
    }

    public long leftExactNs() {
        return words.getLong(Abi.GROUP_AT_LEFT_EXACT_NS);
    }

    /** What its threads have lost to the token and to answers that only exactness needs. */
    public long delayNs() {
        return words.getLong(Abi.GROUP_AT_DELAY_NS);
    }

    /** Whether a thread wants to run and cannot. */
    public boolean hasWaiters() {
        return words.getInt(Abi.GROUP_AT_WAITERS) != 0;
    }

    /** Lets every thread run free. */
    public void letRunFree() {
        words.setInt(Abi.GROUP_AT_STATE, Abi.GROUP_OBSERVED);
        releaseToken();
    }

    public boolean isRecorderWanted() {
        return (words.getInt(Abi.GROUP_AT_ATTENTION) & Abi.ATTENTION_RECORDER) != 0;
    }

    /** From now on no thread takes the token, and its holder lets go at the next chance. */
    public void wantToken() {
        words.setFlag(Abi.GROUP_AT_ATTENTION, Abi.ATTENTION_RECORDER, true);
    }

    public boolean takeToken() {
        return words.getInt(Abi.GROUP_AT_TOKEN) == Abi.TOKEN_RECORDER
                || words.swapInt(Abi.GROUP_AT_TOKEN, Abi.TOKEN_FREE, Abi.TOKEN_RECORDER);
    }

    public void releaseToken() {
        words.setFlag(Abi.GROUP_AT_ATTENTION, Abi.ATTENTION_RECORDER, false);
        words.swapInt(Abi.GROUP_AT_TOKEN, Abi.TOKEN_RECORDER, Abi.TOKEN_FREE);
        wakeWaiters();
    }

    public void wakeWaiters() {
        words.addAndWake(Abi.GROUP_AT_TURN, Integer.MAX_VALUE);
    }

    public boolean isHeldBy(ProcessSlot process) {
        return words.getInt(Abi.GROUP_AT_TOKEN) == process.index() + 1;
    }

    /** For a holder that no longer exists. */
    public void freeTokenOf(ProcessSlot process) {
        if (isHeldBy(process)) {
            words.setLong(Abi.GROUP_AT_LAST_THREAD, 0);
            words.setInt(Abi.GROUP_AT_LAST_THREAD_AT_CALL, 0);
            words.setInt(Abi.GROUP_AT_HOLDER_AWAITS_ROOM, 0);
            words.swapInt(Abi.GROUP_AT_TOKEN, process.index() + 1, Abi.TOKEN_FREE);
            wakeWaiters();
        }
    }

    /** Whether the last thread let go of the token inside a call that the stream does not show yet. */
    public boolean isLastThreadAtCall() {
        return words.getInt(Abi.GROUP_AT_LAST_THREAD_AT_CALL) != 0;
    }

    /** After a checkpoint, nothing in the stream may depend on what came before. Needs the token. */
    public void startAfresh(int segment) {
        words.setLong(Abi.GROUP_AT_LAST_THREAD, 0);
        words.setInt(Abi.GROUP_AT_LAST_THREAD_AT_CALL, 0);
        words.setLong(Abi.GROUP_AT_LAST_TIME_STAMP, 0);
        words.setLong(Abi.GROUP_AT_LAST_TIME_US, 0);
        words.setInt(Abi.GROUP_AT_SEGMENT, segment);
        words.setInt(Abi.GROUP_AT_SLICES, 0);
        words.setLong(Abi.GROUP_AT_CHARGED_UNTIL_NS, System.nanoTime());
        words.setLong(Abi.GROUP_AT_DEBT_NS, 0);
        words.addInt(Abi.GROUP_AT_STARTS, 1);
        parallel().startAfresh();
        words.clear(Abi.GROUP_AT_CLOCKS, Abi.GROUP_AT_CLOCKS + Abi.CLOCK_SLOTS * Long.BYTES);
    }

    /** After {@link #startAfresh}: this much delay, if it comes soon, does not count against the budget. */
    public void excuseDelay(long delayNs) {
        words.setLong(Abi.GROUP_AT_DEBT_NS, -delayNs);
    }

    /** Counts its checkpoints. */
    int starts() {
        return words.getInt(Abi.GROUP_AT_STARTS);
    }

    public int latestSlice() {
        return words.getInt(Abi.GROUP_AT_SLICES);
    }

    public void free() {
        words.clear(Abi.GROUP_AT_TOKEN, Abi.GROUP_SIZE);
        words.setInt(Abi.GROUP_AT_STATE, Abi.GROUP_UNUSED);
    }
}
