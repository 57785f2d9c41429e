package dev.forensics.record.arena;

import dev.forensics.agent.Abi;
import dev.forensics.linux.sys.Descriptor;
import dev.forensics.linux.sys.FileStatus;
import dev.forensics.linux.sys.Kernel;
import dev.forensics.linux.sys.NativeBuffer;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Optional;

/** The recorder's view of a service's arena (see arena.h). Whatever it reads here, a process may have overwritten. */
public final class Arena implements AutoCloseable {
    private static final int OUTPUT_BITS_PER_SERIAL = 12;

    private final Descriptor file;
    private final NativeBuffer mapping;
    private final SharedWords words;
    private final long inode;

    private Arena(Descriptor file) {
        this.file = file;
        this.inode = file.status().map(FileStatus::inode).orElse(0L);
        this.mapping = NativeBuffer.map(
                Abi.ARENA_SIZE, Kernel.PROT_READ | Kernel.PROT_WRITE, Kernel.MAP_SHARED, file.number());
        this.words = new SharedWords(mapping, 0);
    }

    public static Arena create(long firstSerial) {
        Descriptor file = Descriptor.memoryFile("forensics-arena", Abi.ARENA_SIZE);
        file.seal(false);
        Arena arena = new Arena(file);
        arena.writeHeader(firstSerial);
        return arena;
    }

    private void writeHeader(long firstSerial) {
        words.setLong(Abi.ARENA_AT_MAGIC, Abi.ARENA_MAGIC);
        words.setInt(Abi.ARENA_AT_VERSION, Abi.AGENT_VERSION);
        words.setLong(Abi.ARENA_AT_NEXT_SERIAL, firstSerial);
        // Replay orders output by this number, also across the arenas that have written to one ring.
        words.setLong(Abi.ARENA_AT_OUTPUT_SEQUENCE, firstSerial << OUTPUT_BITS_PER_SERIAL);
    }

    public boolean hasValidHeader() {
        return words.getLong(Abi.ARENA_AT_MAGIC) == Abi.ARENA_MAGIC
                && words.getInt(Abi.ARENA_AT_VERSION) == Abi.AGENT_VERSION
                && Integer.compareUnsigned(words.getInt(Abi.ARENA_AT_PROCESS_LIMIT), Abi.MAX_PROCESSES) <= 0;
    }

    /** Makes it as new. No agent may have a slot. */
    public void wipe(long firstSerial) {
        words.clear(0, Abi.ARENA_SIZE);
        writeHeader(firstSerial);
    }

    /** Takes over the arena that an earlier recorder left, if it is of this version. */
    public static Optional<Arena> adopt(Descriptor file) {
        // Only a sealed file cannot shrink under the mapping.
        if (file.status().map(FileStatus::size).orElse(0L) != Abi.ARENA_SIZE || !file.hasSealedSize()) {
            file.close();
            return Optional.empty();
        }
        Arena arena = new Arena(file);
        if (!arena.hasValidHeader()) {
            arena.close();
            return Optional.empty();
        }
        return Optional.of(arena);
    }

    public Descriptor file() {
        return file;
    }

    public long inode() {
        return inode;
    }

    public int size() {
        return Abi.ARENA_SIZE;
    }

    public long nextSerial() {
        return words.addLong(Abi.ARENA_AT_NEXT_SERIAL, 1);
    }

    public LifeSigns lifeSigns() {
        return new LifeSigns(words);
    }

    /** How often a thread has gone into exec without the recorder's answer. */
    public int unseenExecs() {
        return words.getInt(Abi.ARENA_AT_UNSEEN_EXECS);
    }

    public int doorbell() {
        return words.getInt(Abi.ARENA_AT_DOORBELL);
    }

    /** Returns at once if the doorbell has been rung since it showed {@code seen}. */
    public void sleep(int seen, long timeoutNs) {
        words.setInt(Abi.ARENA_AT_RECORDER_SLEEPS, 1);
        words.sleep(Abi.ARENA_AT_DOORBELL, seen, timeoutNs);
        words.setInt(Abi.ARENA_AT_RECORDER_SLEEPS, 0);
    }

    public void ringDoorbell() {
        words.addAndWake(Abi.ARENA_AT_DOORBELL, 1);
    }

    public int processLimit() {
        return Math.min(words.getInt(Abi.ARENA_AT_PROCESS_LIMIT) & Integer.MAX_VALUE, Abi.MAX_PROCESSES);
    }

    public ProcessSlot process(int index) {
        return new ProcessSlot(index, new SharedWords(mapping, Abi.ARENA_AT_PROCESSES + index * Abi.PROCESS_SIZE));
    }

    public int processState(int index) {
        return words.getInt(Abi.ARENA_AT_PROCESSES + index * Abi.PROCESS_SIZE + Abi.PROCESS_AT_STATE);
    }

    public GroupSlot group(int index) {
        return new GroupSlot(index, new SharedWords(mapping, Abi.ARENA_AT_GROUPS + index * Abi.GROUP_SIZE));
    }

    public Optional<ProcessSlot> claimProcess() {
        for (int index = 0; index < Abi.MAX_PROCESSES; index++) {
            if (processState(index) == Abi.PROCESS_UNUSED && process(index).claim()) {
                for (int limit; (limit = words.getInt(Abi.ARENA_AT_PROCESS_LIMIT)) <= index; ) {
                    words.swapInt(Abi.ARENA_AT_PROCESS_LIMIT, limit, index + 1);
                }
                return Optional.of(process(index));
            }
        }
        return Optional.empty();
    }

    /** The group starts out gathering, for its first checkpoint. */
    public Optional<GroupSlot> claimGroup() {
        for (int index = 0; index < Abi.MAX_GROUPS; index++) {
            GroupSlot group = group(index);
            if (group.changeState(Abi.GROUP_UNUSED, Abi.GROUP_GATHERING)) {
                group.setSerial(nextSerial());
                return Optional.of(group);
            }
        }
        return Optional.empty();
    }

    /** Runs a drain of all event buffers, and then lets the agents fill as many blocks again. */
    public void draining(Runnable drain) {
        int filled = words.getInt(Abi.ARENA_AT_FILLED_BLOCKS);
        drain.run();
        words.addInt(Abi.ARENA_AT_FILLED_BLOCKS, -filled);
    }

    /** How many blocks observed threads hold beyond their own. */
    public void setBudgetedBlocks(int count) {
        words.setInt(Abi.ARENA_AT_BUDGETED_BLOCKS, count);
    }

    /** The seconds a second for which a group may be delayed and stay exact. */
    public void setDelayBudget(double budget) {
        int scaled = Double.isInfinite(budget)
                ? 0
                : (int) Math.max(1, Math.min(budget * Abi.WHOLE_BUDGET, Integer.MAX_VALUE / 8.0));
        words.setInt(Abi.ARENA_AT_DELAY_BUDGET, scaled);
    }

    /** Threads that are observed read this, so it is only written when it changes. */
    public void setMayMixModes(boolean may) {
        if (may != (words.getInt(Abi.ARENA_AT_MAY_MIX_MODES) != 0)) {
            words.setInt(Abi.ARENA_AT_MAY_MIX_MODES, may ? 1 : 0);
        }
    }

    /** Adds to the files that {@link #watchFiles} has named. */
    public void watchFile(long watched) {
        int bit = (int) (watched & (Abi.WATCHED_BITS - 1));
        words.setFlag(Abi.ARENA_AT_WATCHED + bit / Integer.SIZE * Integer.BYTES, 1 << bit, true);
    }

    /** Tells the agents which files to report writes to. */
    public void watchFiles(Collection<Long> inodes) {
        byte[] bits = new byte[Abi.WATCHED_BITS / Byte.SIZE];
        for (long watched : inodes) {
            int bit = (int) (watched & (Abi.WATCHED_BITS - 1));
            bits[bit / Byte.SIZE] |= (byte) (1 << (bit % Byte.SIZE));
        }
        mapping.bytes().put(Abi.ARENA_AT_WATCHED, bits);
        words.setInt(Abi.ARENA_AT_WATCHED_GENERATION, watchedGeneration() + 1);
    }

    /** Changes with each call of {@link #watchFiles}. */
    public int watchedGeneration() {
        return words.getInt(Abi.ARENA_AT_WATCHED_GENERATION);
    }

    public int unlistedProcesses() {
        return words.getInt(Abi.ARENA_AT_UNLISTED_PROCESSES);
    }

    public long unknownCalls(int number) {
        return Integer.toUnsignedLong(words.getInt(Abi.ARENA_AT_UNKNOWN_CALLS + number * Integer.BYTES));
    }

    public long tokenWaitNs() {
        return words.getLong(Abi.ARENA_AT_WAIT_NS);
    }

    public List<Long> tokenWaits() {
        List<Long> buckets = new ArrayList<>();
        for (int bucket = 0; bucket < Abi.WAIT_BUCKETS; bucket++) {
            buckets.add(words.getLong(Abi.ARENA_AT_WAITS + bucket * Long.BYTES));
        }
        return buckets;
    }

    @Override
    public void close() {
        mapping.close();
        file.close();
    }
}
