package dev.forensics.debug.travel;

import dev.forensics.linux.sys.Kernel;
import dev.forensics.replay.process.SandboxedTracee;
import dev.forensics.trace.Decoder;
import java.util.ArrayList;
import java.util.List;

/** Bytes to watch. The CPU has room for four aligned pieces of up to eight bytes. */
public record Watchpoint(long address, int length, Kind kind) {
    public enum Kind {
        WRITE,
        /** Only writes that leave another value. */
        CHANGE,
        /** Reads and writes. */
        ACCESS
    }

    public Watchpoint(long address, int length) {
        this(address, length, Kind.WRITE);
    }

    /** Whether the CPU can watch all of these at once. */
    public static boolean fit(List<Watchpoint> watchpoints) {
        return watchpoints.stream().allMatch(Watchpoint::isPossible)
                && watchpoints.stream().mapToInt(each -> each.pieces().size()).sum() <= SandboxedTracee.DEBUG_REGISTERS;
    }

    private boolean isPossible() {
        return length > 0
                && length <= SandboxedTracee.DEBUG_REGISTERS * Long.BYTES
                && address >= 0
                && address < Decoder.ADDRESS_LIMIT - 2 * Kernel.PAGE_BYTES;
    }

    /** One for each debug register. */
    List<Watchpoint> pieces() {
        List<Watchpoint> pieces = new ArrayList<>();
        for (long at = address, end = address + length; at < end; ) {
            int bytes = (int) Math.min(Long.lowestOneBit(at | Long.BYTES), Long.highestOneBit(end - at));
            pieces.add(new Watchpoint(at, bytes, kind));
            at += bytes;
        }
        return pieces;
    }

    boolean overlaps(long start, long bytes) {
        return start < address + length && address < start + bytes;
    }
}
