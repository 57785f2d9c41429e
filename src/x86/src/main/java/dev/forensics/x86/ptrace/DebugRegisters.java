package dev.forensics.x86.ptrace;

/** A stopped thread's hardware breakpoints and watchpoints. */
public final class DebugRegisters {
    public static final int COUNT = 4;

    private static final int STATUS = 6;
    private static final int CONTROL = 7;

    private final StoppedTracee tracee;
    private long control;

    /** For a thread that has none yet. */
    public DebugRegisters(StoppedTracee tracee) {
        this.tracee = tracee;
    }

    /** How many of the bytes from an address one register can watch: 1, 2, 4 or 8, which must be aligned. */
    public static int coveredBytes(long address, long length) {
        return (int) Math.min(Long.lowestOneBit(address | Long.BYTES), Long.highestOneBit(length));
    }

    public void watchExecution(int register, long address) {
        watch(register, 0, address);
    }

    /** Watches {@link #coveredBytes} for writes, and perhaps for reads too. */
    public void watchData(int register, long address, int length, boolean includesReads) {
        long lengthBits = length == Long.BYTES ? 0b10 : length - 1;
        watch(register, (lengthBits << 2) | (includesReads ? 0b11 : 0b01), address);
    }

    private void watch(int register, long bits, long address) {
        tracee.setDebugRegister(register, address);
        control |= (1L << (2 * register)) | (bits << (16 + 4 * register));
        tracee.setDebugRegister(CONTROL, control);
    }

    /** Which of them caused the last stop, a bit each. */
    public int triggered() {
        return (int) tracee.debugRegister(STATUS) & 0xf;
    }

    public void clear() {
        if (control != 0) {
            control = 0;
            tracee.setDebugRegister(CONTROL, 0);
        }
    }
}
