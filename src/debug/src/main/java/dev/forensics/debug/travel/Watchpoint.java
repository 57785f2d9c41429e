package dev.forensics.debug.travel;

import dev.forensics.linux.sys.Kernel;
import dev.forensics.trace.Decoder;
import dev.forensics.x86.ptrace.DebugRegisters;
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
                && watchpoints.stream().mapToInt(each -> each.pieces().size()).sum() <= DebugRegisters.COUNT;
    }

    private boolean isPossible() {
        return length > 0
                && length <= DebugRegisters.COUNT * Long.BYTES
                && address >= 0
                && address < Decoder.ADDRESS_LIMIT - 2 * Kernel.PAGE_BYTES;
    }

    /** One for each debug register. */
    List<Watchpoint> pieces() {
        List<Watchpoint> pieces = new ArrayList<>();
        for (long at = address, end = address + length; at < end; ) {
            int bytes = DebugRegisters.coveredBytes(at, end - at);
            pieces.add(new Watchpoint(at, bytes, kind));
            at += bytes;
        }
        return pieces;
    }

    boolean overlaps(long start, long bytes) {
        return start < address + length && address < start + bytes;
    }
}
