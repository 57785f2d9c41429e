package dev.forensics.x86.cpu;

import java.util.Optional;

/** An integer register that has another value than it should. */
public record RegisterDifference(String name, long actual, long expected) {
    private static final long ARITHMETIC_FLAGS = 0x8d5;
    private static final long DIRECTION_FLAG = 0x400;

    /**
     * The pc comes first, since everything else follows from a wrong one. Flags that an instruction leaves undefined
     * differ between vendors, so the arithmetic ones count only if both states are from the same.
     */
    public static Optional<RegisterDifference> first(Registers actual, Registers expected, boolean isSameVendor) {
        long comparedFlags = DIRECTION_FLAG | (isSameVendor ? ARITHMETIC_FLAGS : 0);
        for (int i = 0; i < Registers.COUNT; i++) {
            int register = (Registers.RIP + i) % Registers.COUNT;
            long difference = actual.get(register) ^ expected.get(register);
            if ((register == Registers.FLAGS ? difference & comparedFlags : difference) != 0) {
                return Optional.of(
                        new RegisterDifference(Registers.name(register), actual.get(register), expected.get(register)));
            }
        }
        return Optional.empty();
    }
}
