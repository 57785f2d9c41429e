package dev.forensics.record.arena;

import dev.forensics.agent.Abi;

/** A {@code struct group}: the token, the state, and the queue of event blocks. */
public final class GroupSlot {
    private final int index;
    private final SharedWords words;
    private final Arena arena;
    private long drained;
    private long blocksFreed;

    GroupSlot(int index, SharedWords words, Arena arena) {
        this.index = index;
        this.words = words;
        this.arena = arena;
    }

    public int index() {
        return index;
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

    public int gapCause() {
        return words.getInt(Abi.GROUP_AT_GAP_CAUSE);
    }

    /** Lets every thread run free. */
    public void openGap() {
        words.setInt(Abi.GROUP_AT_STATE, Abi.GROUP_GAP);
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
            words.setInt(Abi.GROUP_AT_HOLDER_AWAITS_RECORDER, 0);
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
        words.clear(Abi.GROUP_AT_CLOCKS, Abi.GROUP_AT_CLOCKS + Abi.CLOCK_SLOTS * Long.BYTES);
    }

    /** Published bytes that have not been drained, or -1 if the number cannot be true. */
    public long pendingBytes() {
        long pending = words.getLong(Abi.GROUP_AT_HEAD) - drained;
        return pending >= 0 && pending <= (long) Abi.GROUP_QUEUE_LENGTH * Abi.BLOCK_BYTES ? pending : -1;
    }

    /** Copies pending bytes, and gives finished blocks back to the pool. */
    public void drain(byte[] into, int offset, int length) {
        for (int done = 0; done < length; ) {
            int inBlock = (int) (drained % Abi.BLOCK_BYTES);
            int part = Math.min(length - done, Abi.BLOCK_BYTES - inBlock);
            arena.copyFromBlock(queuedBlock(drained / Abi.BLOCK_BYTES), inBlock, into, offset + done, part);
            done += part;
            drained += part;
            freeBlocksBefore(drained / Abi.BLOCK_BYTES);
        }
    }

    private int queuedBlock(long position) {
        return words.getShort(Abi.GROUP_AT_QUEUE + Math.floorMod(position, Abi.GROUP_QUEUE_LENGTH) * Short.BYTES);
    }

    private void freeBlocksBefore(long position) {
        while (blocksFreed < position) {
            int block = queuedBlock(blocksFreed);
            // In this order, a recorder that is killed in between leaves no block for the next one to free again.
            words.setLong(Abi.GROUP_AT_BLOCKS_DRAINED, ++blocksFreed);
            arena.freeBlock(block);
        }
    }

    /** Drops whatever is queued. No thread may be logging. */
    public void resetBuffer() {
        blocksFreed = words.getLong(Abi.GROUP_AT_BLOCKS_DRAINED);
        long queued = words.getLong(Abi.GROUP_AT_BLOCKS_CLAIMED) - blocksFreed;
        freeBlocksBefore(blocksFreed + Math.max(0, Math.min(queued, Abi.GROUP_QUEUE_LENGTH)));
        drained = 0;
        blocksFreed = 0;
        words.setLong(Abi.GROUP_AT_HEAD, 0);
        words.setLong(Abi.GROUP_AT_BLOCKS_CLAIMED, 0);
        words.setLong(Abi.GROUP_AT_BLOCKS_DRAINED, 0);
    }

    public void free() {
        resetBuffer();
        words.clear(Abi.GROUP_AT_TOKEN, Abi.GROUP_SIZE);
        words.setInt(Abi.GROUP_AT_STATE, Abi.GROUP_UNUSED);
    }
}
