package dev.forensics.record.arena;

import dev.forensics.agent.Abi;
import dev.forensics.linux.proc.ProcessMemory;
import dev.forensics.linux.sys.RangeSet;
import dev.forensics.trace.Decoder;
import dev.forensics.trace.checkpoint.ThreadImage;
import dev.forensics.x86.cpu.HostCpu;
import dev.forensics.x86.cpu.Registers;
import dev.forensics.x86.cpu.VectorState;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.IntPredicate;
import java.util.stream.IntStream;

/** The agent's private memory in one process (see private.h), as seen from outside. */
public record AgentMemory(ProcessMemory memory) {
    public static final long LOCAL = Abi.DATA_START + Abi.AGENT_DATA_AT_LOCAL;

    /** Every address that can be the program's. The last page of the lower half is never mapped. */
    public static final RangeSet PROGRAM_ADDRESSES =
            RangeSet.of(0, Decoder.ADDRESS_LIMIT - 4096).minus(RangeSet.of(Abi.AGENT_START, Abi.AGENT_END));

    private static final int XSAVE_BYTES = 4096;

    /** False after an exec or the end of the process. */
    public boolean isPresent() {
        return memory.readLong(Abi.DATA_START + Abi.AGENT_DATA_AT_VERSION) != 0;
    }

    /** False also after a detach, and after an injection whose recorder died half-way. */
    public boolean isHooked() {
        return isPresent() && local(Abi.LOCAL_AT_MAY_START) != 0 && local(Abi.LOCAL_AT_HAS_LEFT) == 0;
    }

    public int local(int field) {
        return memory.readInt(LOCAL + field);
    }

    public void setLocal(int field, int value) {
        memory.writeInt(LOCAL + field, value);
    }

    public byte[] streams() {
        return memory.readBuffer(LOCAL + Abi.LOCAL_AT_STREAMS, 4 * Long.BYTES).array();
    }

    /** Zeros without an agent. */
    public byte[] limits() {
        return memory.readBuffer(LOCAL + Abi.LOCAL_AT_LIMITS, Abi.PADDED_LIMITS * Abi.PADDED_LIMIT_SIZE)
                .array();
    }

    public void setLimits(byte[] limits) {
        memory.write(LOCAL + Abi.LOCAL_AT_LIMITS, limits);
    }

    public List<Long> trampolineAreas() {
        ByteBuffer list =
                memory.readBuffer(LOCAL + Abi.LOCAL_AT_TRAMPOLINE_AREAS, Abi.MAX_TRAMPOLINE_AREAS * Long.BYTES);
        List<Long> areas = new ArrayList<>();
        for (long area; list.hasRemaining() && (area = list.getLong()) != 0; ) {
            areas.add(area);
        }
        return areas;
    }

    /** What each thread's block says that it is doing (see {@code enum activity}). */
    public int[] activities() {
        int limit = Math.min(local(Abi.LOCAL_AT_THREAD_LIMIT) & Integer.MAX_VALUE, Abi.MAX_THREADS);
        return memory.readInts(Abi.THREADS_START + Abi.THREAD_AT_ACTIVITY, Abi.THREAD_BLOCK_BYTES, limit);
    }

    /** The threads that the recording knows. None of them may be running. */
    public List<ThreadImage> threads() {
        return List.copyOf(threadsByBlock().values());
    }

    /** Behind a closed gate, those whose registers are in their blocks. None while an unknown one is about to run. */
    public List<ThreadImage> stoppedThreads() {
        int runners = local(Abi.LOCAL_AT_RUNNERS);
        int[] activities = activities();
        int[] modes =
                memory.readInts(Abi.THREADS_START + Abi.THREAD_AT_MODE, Abi.THREAD_BLOCK_BYTES, activities.length);
        IntPredicate isHolder = index -> (byte) modes[index] == Abi.MODE_HOLDER;
        if (local(Abi.LOCAL_AT_HANDLERS_INSTALLED) == 0
                || runners > IntStream.range(0, modes.length).filter(isHolder).count()) {
            return List.of();
        }
        IntPredicate isStopped = index -> isHolder.test(index)
                ? activities[index] == Abi.ACTIVITY_HOLDS_IN_UNKNOWN_CALL
                : activities[index] != Abi.ACTIVITY_RUNS_FREE;
        return List.copyOf(threadsByBlock(activities.length, isStopped).values());
    }

    /** Tells a crashed process that its checkpoint is under way, and adds this much to its deadline. */
    public void extendFinalWait(long extensionNs) {
        memory.writeLong(LOCAL + Abi.LOCAL_AT_FINAL_EXTENSION_NS, Math.max(1, extensionNs));
    }

    /** How long this agent waits for the recorder, which may have been set by an earlier one. */
    public long deadlineNs() {
        return memory.readLong(Abi.DATA_START + Abi.AGENT_DATA_AT_SETTINGS + Abi.SETTINGS_AT_DEADLINE_NS);
    }

    public Map<Long, ThreadImage> threadsByBlock() {
        return threadsByBlock(Math.min(local(Abi.LOCAL_AT_THREAD_LIMIT), Abi.MAX_THREADS), any -> true);
    }

    private Map<Long, ThreadImage> threadsByBlock(int limit, IntPredicate isWanted) {
        Map<Long, ThreadImage> threads = new LinkedHashMap<>();
        for (int index = 0; index < limit; index++) {
            long address = Abi.THREADS_START + (long) index * Abi.THREAD_BLOCK_BYTES;
            ByteBuffer block = readBlock(address);
            if (block.getInt(Abi.THREAD_AT_IS_VISIBLE) != 0 && isWanted.test(index)) {
                threads.put(address, decode(block));
            }
        }
        return threads;
    }

    public ThreadImage thread(long block) {
        return decode(readBlock(block));
    }

    private ByteBuffer readBlock(long block) {
        return memory.readBuffer(block, Abi.THREAD_AT_XSAVE + XSAVE_BYTES);
    }

    private static ThreadImage decode(ByteBuffer block) {
        byte[] xsave = Arrays.copyOfRange(block.array(), Abi.THREAD_AT_XSAVE, block.capacity());
        return new ThreadImage(
                block.getInt(Abi.THREAD_AT_TID),
                "",
                block.getInt(Abi.THREAD_AT_IS_AT_CALL) != 0,
                Registers.read(block.position(Abi.THREAD_AT_REGISTERS)),
                VectorState.fromXsave(xsave, HostCpu.get().componentOffsets()));
    }
}
