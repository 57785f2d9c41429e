package dev.forensics.tests.attach;

import static org.assertj.core.api.Assertions.assertThat;

import dev.forensics.agent.Abi;
import dev.forensics.linux.proc.MapsEntry;
import dev.forensics.linux.proc.ProcessMemory;
import dev.forensics.linux.sys.Kernel;
import dev.forensics.record.arena.AgentMemory;
import dev.forensics.x86.code.Encodings;
import dev.forensics.x86.code.ProbePlanner;
import dev.forensics.x86.dataflow.MemoryAccess;
import dev.forensics.x86.dataflow.Operation;
import dev.forensics.x86.ptrace.StoppedTracee;
import dev.forensics.x86.ptrace.Tracee;
import dev.forensics.x86.ptrace.TraceeState;
import dev.forensics.x86.ptrace.UserRegisters;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;

/** Steps a recorded thread one instruction at a time, and counts its stores by whose memory they go to. */
final class StoreCensus {
    private static final int PTRACE_SINGLESTEP = 9;
    private static final int DEBUG_CONTROL = 7;
    private static final byte GS_PREFIX = 0x65;
    /** The first record of a log block names its thread (observed.h). */
    private static final int FIRST_TID_AT = 20;

    enum Region {
        OWN_THREAD_BLOCK,
        OWN_LOG_BLOCK,
        /** Which holds its buffers and its thread-local variables too. */
        OWN_STACK,
        OTHER
    }

    private record Store(long pc, long address, int bytes) {}

    final Map<Region, Integer> stores = new EnumMap<>(Region.class);
    final Set<Long> logBlocks = new HashSet<>();
    final Set<Integer> calls = new HashSet<>();
    /** Each as the instruction's address and the one that it writes. */
    final Set<String> otherStores = new TreeSet<>();

    private final ProcessMemory memory;
    private final Tracee tracee;
    private final MapsEntry stack;
    private final long threadBlock;
    private final List<Store> seen = new ArrayList<>();
    private StoppedTracee thread;

    /** The thread must be asleep in a call. */
    StoreCensus(ProcessMemory memory, int tid) {
        this.memory = memory;
        tracee = new Tracee(tid);
        assertThat(tracee.seize(0)).isZero();
        tracee.interrupt();
        thread = ((TraceeState.Stopped) tracee.await()).thread();
        threadBlock = thread.registers().gsBase();
        long top = new AgentMemory(memory).thread(threadBlock).registers().stackPointer();
        stack = memory.mapsOverlapping(top, top + 1).get(0);
    }

    /** Goes on until the kernel is about to get the call {@code number} once more. The agent's ticks are dropped. */
    void stepTo(int number, boolean counts) {
        for (boolean isFirst = true; ; isFirst = false) {
            UserRegisters registers = thread.registers();
            byte[] code = memory.read(registers.program().pc(), Encodings.LONGEST_INSTRUCTION);
            Operation next = new Operation(code, registers.program());
            if (next.isSystemCall() && !isFirst && registers.program().callNumber() == number) {
                return;
            }
            if (counts && next.isSystemCall()) {
                calls.add((int) registers.program().callNumber());
            } else if (counts) {
                long base = code[0] == GS_PREFIX ? registers.gsBase() : 0;
                next.store()
                        .map(MemoryAccess::location)
                        .ifPresent(place -> seen.add(new Store(next.address(), base + place.address(), place.size())));
            }
            if (ProbePlanner.isRepeatedString(code)) {
                runTo(next.nextAddress());
            } else {
                assertThat(Kernel.call(Kernel.Call.PTRACE, PTRACE_SINGLESTEP, tracee.tid(), 0, 0))
                        .isZero();
                awaitStop();
            }
        }
    }

    /** A step would move one byte, and the decoder has told of them all. */
    private void runTo(long address) {
        thread.setDebugRegister(0, address);
        thread.setDebugRegister(DEBUG_CONTROL, 1);
        do {
            thread.resume(Tracee.Resume.FREELY, 0);
            awaitStop();
        } while (thread.registers().program().pc() != address);
        thread.setDebugRegister(DEBUG_CONTROL, 0);
    }

    private void awaitStop() {
        thread = ((TraceeState.Stopped) tracee.await()).thread();
    }

    /** Afterwards, since a log block that is being begun does not name its thread yet. */
    void classify() {
        for (Store store : seen) {
            Region first = regionOf(store.address);
            Region region = first == regionOf(store.address + store.bytes - 1) ? first : Region.OTHER;
            stores.merge(region, 1, Integer::sum);
            if (region == Region.OTHER) {
                otherStores.add("%x writes %x".formatted(store.pc, store.address));
            }
        }
    }

    private Region regionOf(long address) {
        if (address >= threadBlock && address < threadBlock + Abi.THREAD_BLOCK_BYTES) {
            return Region.OWN_THREAD_BLOCK;
        }
        long blocks = Abi.BUFFER_START + Abi.EVENT_BUFFER_AT_BLOCKS;
        long block = address - Math.floorMod(address - blocks, Abi.BLOCK_BYTES);
        if (address >= blocks && address < Abi.FEED_START && memory.readInt(block + FIRST_TID_AT) == tracee.tid()) {
            logBlocks.add(block);
            return Region.OWN_LOG_BLOCK;
        }
        return stack.contains(address) ? Region.OWN_STACK : Region.OTHER;
    }

    void release() {
        thread.detach(0);
    }
}
