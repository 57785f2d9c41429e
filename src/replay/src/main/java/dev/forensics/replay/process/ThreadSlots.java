package dev.forensics.replay.process;

import dev.forensics.agent.Abi;
import dev.forensics.trace.checkpoint.ThreadImage;
import dev.forensics.x86.cpu.HostCpu;
import dev.forensics.x86.cpu.Registers;
import dev.forensics.x86.cpu.VectorState;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;

/** The threads that take part in one run of events. During the run, their registers are in the feed. */
public final class ThreadSlots {
    /** One for a thread, and one for the thread whose vector registers its process has loaded. */
    private static final int MOST_FOR_ONE_THREAD = 2;

    final List<ReplayProcess> processes = new ArrayList<>();

    private final List<Slot> slots = new ArrayList<>();

    /** Of each slot that its thread is in at the end of the run so far, and else zero. A search of these is the fastest. */
    private final int[] tids = new int[Abi.FEED_SLOTS];

    /** With {@code from} above zero, it holds new registers for a thread, which count from that position of the run. */
    private record Slot(int process, ReplayThread thread, int from) {}

    public boolean isFull() {
        return slots.size() + MOST_FOR_ONE_THREAD > Abi.FEED_SLOTS;
    }

    /** {@link Abi#FEED_NO_SLOT} if the thread has none yet. */
    public int find(long serial, int tid) {
        for (int number = 0, count = slots.size(); number < count; number++) {
            if (tids[number] == tid && tid != 0 && process(number).serial() == serial) {
                return number;
            }
        }
        return Abi.FEED_NO_SLOT;
    }

    /** For a thread that has no slot. The first that is added begins the run. */
    public int add(ReplayProcess process, ReplayThread thread) {
        boolean isNew = !processes.contains(process);
        if (isNew) {
            processes.add(process);
        }
        int slot = add(new Slot(processes.indexOf(process), thread, 0));
        ReplayThread loaded = process.loaded;
        if (isNew && loaded != null && !loaded.equals(thread)) {
            int other = add(new Slot(processes.indexOf(process), loaded, 0));
            // It may have ended, or have been given new registers, since it ran.
            tids[other] = process.threads().contains(loaded) ? loaded.tid() : 0;
        }
        return slot;
    }

    /** For the thread in a slot, once the run has got to a position. */
    public int addNewRegisters(int slot, ThreadImage image, int position) {
        Slot old = slots.get(slot);
        tids[slot] = 0;
        return add(new Slot(old.process, new ReplayThread(image.withName(old.thread.name())), position));
    }

    private int add(Slot slot) {
        tids[slots.size()] = slot.thread.tid();
        slots.add(slot);
        return slots.size() - 1;
    }

    private int numberOf(ReplayThread thread) {
        for (int number = 0; number < slots.size(); number++) {
            if (slots.get(number).thread.equals(thread)) {
                return number;
            }
        }
        return Abi.FEED_NO_SLOT;
    }

    public ReplayProcess process(int slot) {
        return processes.get(slots.get(slot).process);
    }

    private static int slotAt(int number) {
        return Abi.FEED_AT_SLOTS + number * Abi.FEED_SLOT_SIZE;
    }

    private static int processAt(int number) {
        return Abi.FEED_AT_PROCESSES + number * Abi.FEED_PROCESS_SIZE;
    }

    void writeTo(Feed feed) {
        ByteBuffer bytes = feed.bytes.putLong(Abi.FEED_AT_SLOT, 0);
        for (int number = 0; number < processes.size(); number++) {
            ReplayThread loaded = processes.get(number).loaded;
            bytes.putInt(
                            processAt(number) + Abi.FEED_PROCESS_AT_TURN,
                            number == 0 ? Abi.FEED_TURN_GIVEN : Abi.FEED_TURN_AWAITED)
                    .putInt(
                            processAt(number) + Abi.FEED_PROCESS_AT_LOADED,
                            loaded == null ? Abi.FEED_NO_SLOT : numberOf(loaded));
        }
        for (int number = 0; number < slots.size(); number++) {
            Slot slot = slots.get(number);
            int at = slotAt(number);
            slot.thread.registers().write(bytes.position(at + Abi.FEED_SLOT_AT_REGISTERS));
            bytes.putLong(at + Abi.FEED_SLOT_AT_IS_AT_CALL, slot.thread.isAtCall() ? 1 : 0)
                    .putLong(at + Abi.FEED_SLOT_AT_PROCESS, slot.process);
            if (!slot.thread.equals(process(number).loaded)) {
                byte[] image = new byte[Abi.FEED_VECTOR_BYTES];
                slot.thread.vectors.toXsave(image, HostCpu.get().componentOffsets());
                bytes.put(at + Abi.FEED_SLOT_AT_VECTORS, image);
            }
        }
    }

    /** Tells a process which of its threads is in the CPU now. */
    void readLoaded(Feed feed, ReplayProcess process) {
        int number = feed.bytes.getInt(processAt(processes.indexOf(process)) + Abi.FEED_PROCESS_AT_LOADED);
        if (number >= 0 && number < slots.size()) {
            process.loaded = slots.get(number).thread;
        }
    }

    void readFrom(Feed feed) {
        processes.forEach(process -> readLoaded(feed, process));
        for (int number = 0; number < slots.size(); number++) {
            Slot slot = slots.get(number);
            int at = slotAt(number);
            slot.thread.moveTo(
                    Registers.read(feed.bytes.position(at + Abi.FEED_SLOT_AT_REGISTERS)),
                    feed.bytes.getLong(at + Abi.FEED_SLOT_AT_IS_AT_CALL) != 0);
            if (!slot.thread.equals(process(number).loaded)) {
                byte[] image = new byte[Abi.FEED_VECTOR_BYTES];
                feed.bytes.get(at + Abi.FEED_SLOT_AT_VECTORS, image);
                slot.thread.vectors = VectorState.fromXsave(image, HostCpu.get().componentOffsets());
            }
            if (slot.from > 0 && slot.from <= feed.position()) {
                process(number).replaceThread(slot.thread);
            }
        }
    }
}
