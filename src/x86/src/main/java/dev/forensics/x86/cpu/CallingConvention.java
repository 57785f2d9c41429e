package dev.forensics.x86.cpu;

/** Where functions and system calls keep their arguments and return addresses, by the System V ABI. */
public final class CallingConvention {
    /** A function may use so much below its stack pointer. */
    public static final int RED_ZONE_BYTES = 128;

    /** The first entry of a procedure linkage table has a push and a jump. */
    public static final int INSTRUCTIONS_OF_FIRST_STUB = 2;

    private static final int[] ARGUMENTS = {
        Registers.RDI, Registers.RSI, Registers.RDX, Registers.RCX, Registers.R8, Registers.R9
    };

    private CallingConvention() {}

    /** Which of {@link Registers} holds an integer argument at a function's entry. */
    public static int argumentRegister(int index) {
        return ARGUMENTS[index];
    }

    public static long argument(Registers atEntry, int index) {
        return atEntry.get(argumentRegister(index));
    }

    /** For a function that sets up its own stack. */
    public static Registers atEntry(long function, long argument) {
        return new Registers().setPc(function).set(argumentRegister(0), argument);
    }

    public static long result(Registers afterReturn) {
        return afterReturn.get(Registers.RAX);
    }

    /** The address of the word that says where the function returns to. */
    public static long returnAddressAt(Registers atEntry) {
        return atEntry.stackPointer();
    }

    /** A copy that goes on at {@code handler}, with the return address where a system call leaves it for the kernel. */
    public static Registers intoCallHandler(Registers atCall, long handler) {
        return atCall.copy().set(Registers.RCX, atCall.pc()).setPc(handler);
    }

    /** Where such a handler returns to. */
    public static long returnOfCallHandler(Registers inHandler) {
        return inHandler.get(Registers.RCX);
    }
}
