package dev.forensics.x86.cpu;

/** Registers that lie far apart, so that an address which a debugger works out from one of them shows which it used. */
public final class MarkedRegisters {
    private static final int SHIFT = 40;
    private static final int FIRST = 64;

    private MarkedRegisters() {}

    public static Registers at(long pc) {
        Registers registers = new Registers().setPc(pc);
        for (int register = 0; register < Registers.GENERAL_COUNT; register++) {
            registers.set(register, valueOf(register));
        }
        return registers;
    }

    public static long valueOf(int register) {
        return (long) (FIRST + register) << SHIFT;
    }

    /** It may be no register's number. */
    public static long nearestTo(long address) {
        return ((address + (1L << (SHIFT - 1))) >> SHIFT) - FIRST;
    }
}
