package dev.forensics.linux.seccomp;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.Set;

/**
 * One seccomp filter, a classic BPF program that the kernel has accepted.
 *
 * <p>It is evaluated for calls whose arguments are only partly known. A jump on an unknown value takes both ways, and
 * where ways meet, values that differ become unknown. Jumps only go forwards, so one pass finds every possible verdict.
 */
public record Filter(List<Instruction> instructions) {
    /** The kernel's {@code struct sock_filter}. */
    public record Instruction(int code, int ifTrue, int ifFalse, long constant) {}

    private static final long UNKNOWN = -1;
    private static final long WORD = 0xffffffffL;
    private static final int DATA_BYTES = 64;
    private static final int ADDRESS_AT = 8;
    private static final int ARGUMENTS_AT = 16;
    private static final int LOAD_DATA = 0x20;
    private static final int USES_X = 8;
    /** The machine's state is 16 words of memory, and then the two registers. */
    private static final int A = 16;

    private static final int X = 17;

    public static Filter decode(byte[] program) {
        ByteBuffer bytes = ByteBuffer.wrap(program).order(ByteOrder.LITTLE_ENDIAN);
        List<Instruction> instructions = new ArrayList<>();
        while (bytes.hasRemaining()) {
            instructions.add(
                    new Instruction(bytes.getShort(), bytes.get() & 0xff, bytes.get() & 0xff, bytes.getInt() & WORD));
        }
        return new Filter(instructions);
    }

    public byte[] encode() {
        ByteBuffer bytes = ByteBuffer.allocate(instructions.size() * Long.BYTES).order(ByteOrder.LITTLE_ENDIAN);
        for (Instruction step : instructions) {
            bytes.putShort((short) step.code)
                    .put((byte) step.ifTrue)
                    .put((byte) step.ifFalse)
                    .putInt((int) step.constant);
        }
        return bytes.array();
    }

    /** For a filter that does not come from the kernel: whether it can be evaluated. */
    public boolean isWellFormed() {
        for (int at = 0; at < instructions.size(); at++) {
            Instruction step = instructions.get(at);
            long skipped = step.code == 5 ? step.constant : Math.max(step.ifTrue, step.ifFalse);
            long constantLimit = switch (step.code) {
                case LOAD_DATA -> DATA_BYTES;
                case 0x60, 0x61, 0x02, 0x03 -> A;
                default -> Long.MAX_VALUE;
            };
            if (step.constant >= constantLimit || ((step.code & 7) != 6 && at + 1 + skipped >= instructions.size())) {
                return false;
            }
        }
        return !instructions.isEmpty();
    }

    /** Whether it looks at the address from which a call is made. */
    public boolean readsAddress() {
        return instructions.stream()
                .anyMatch(
                        step -> step.code == LOAD_DATA && step.constant >= ADDRESS_AT && step.constant < ARGUMENTS_AT);
    }

    /** Everything that may happen to a 64-bit call. The address, and arguments that are empty or left out, are unknown. */
    public Set<Verdict> evaluate(int number, List<OptionalLong> arguments) {
        long[] data = callData(number, arguments);
        Set<Verdict> verdicts = EnumSet.noneOf(Verdict.class);
        Map<Integer, long[]> reached = new HashMap<>(Map.of(0, new long[X + 1]));
        for (int at = 0; !reached.isEmpty(); at++) {
            long[] state = reached.remove(at);
            if (state == null) {
                continue;
            }
            Instruction step = instructions.get(at);
            switch (step.code & 7) {
                case 5 -> {
                    for (int distance : jumps(step, state)) {
                        reached.merge(at + 1 + distance, state.clone(), Filter::meet);
                    }
                }
                case 6 -> {
                    long value = step.code == 6 ? step.constant : state[A];
                    verdicts.add(value == UNKNOWN ? Verdict.PUNISHED : Verdict.ofReturnValue((int) value));
                }
                default -> {
                    if (isDivision(step) && operand(step, state) <= 0) {
                        // A division by zero ends the filter with the verdict to kill.
                        verdicts.add(Verdict.PUNISHED);
                    }
                    execute(step, state, data);
                    reached.merge(at + 1, state, Filter::meet);
                }
            }
        }
        return verdicts;
    }

    private static long[] callData(int number, List<OptionalLong> arguments) {
        long[] data = new long[DATA_BYTES / Integer.BYTES];
        Arrays.fill(data, UNKNOWN);
        data[0] = number;
        data[1] = FilterWriter.NATIVE_ARCHITECTURE;
        int word = ARGUMENTS_AT / Integer.BYTES;
        for (OptionalLong argument : arguments) {
            if (argument.isPresent()) {
                data[word] = argument.getAsLong() & WORD;
                data[word + 1] = argument.getAsLong() >>> Integer.SIZE;
            }
            word += 2;
        }
        return data;
    }

    private static long[] meet(long[] one, long[] other) {
        Arrays.setAll(one, index -> one[index] == other[index] ? one[index] : UNKNOWN);
        return one;
    }

    private static long operand(Instruction step, long[] state) {
        return (step.code & USES_X) != 0 ? state[X] : step.constant;
    }

    private static boolean isDivision(Instruction step) {
        return (step.code & ~USES_X) == 0x34;
    }

    private static int[] jumps(Instruction step, long[] state) {
        long operand = operand(step, state);
        if (step.code == 5) {
            return new int[] {(int) step.constant};
        }
        if (state[A] == UNKNOWN || operand == UNKNOWN) {
            return new int[] {step.ifTrue, step.ifFalse};
        }
        boolean holds = switch (step.code & 0xf0) {
            case 0x10 -> state[A] == operand;
            case 0x20 -> state[A] > operand;
            case 0x30 -> state[A] >= operand;
            default -> (state[A] & operand) != 0;
        };
        return new int[] {holds ? step.ifTrue : step.ifFalse};
    }

    private static void execute(Instruction step, long[] state, long[] data) {
        int index = (int) step.constant;
        switch (step.code) {
            case LOAD_DATA -> state[A] = data[index / Integer.BYTES];
            case 0x00, 0x01 -> state[A + step.code] = step.constant;
            case 0x60, 0x61 -> state[A + (step.code & 1)] = state[index];
            case 0x80, 0x81 -> state[A + (step.code & 1)] = DATA_BYTES;
            case 0x02, 0x03 -> state[index] = state[A + (step.code & 1)];
            case 0x07 -> state[X] = state[A];
            case 0x87 -> state[A] = state[X];
            default -> state[A] = calculate(step.code & 0xf0, state[A], operand(step, state));
        }
    }

    private static long calculate(int operation, long left, long right) {
        if (operation == 0x50 && (left == 0 || right == 0)) {
            // libseccomp masks the upper half of a 32-bit argument this way.
            return 0;
        }
        if (left == UNKNOWN || right == UNKNOWN) {
            return UNKNOWN;
        }
        return switch (operation) {
            case 0x00 -> (left + right) & WORD;
            case 0x10 -> (left - right) & WORD;
            case 0x20 -> (left * right) & WORD;
            case 0x30 -> right == 0 ? UNKNOWN : left / right;
            case 0x40 -> left | right;
            case 0x50 -> left & right;
            case 0x60 -> (left << (right & 31)) & WORD;
            case 0x70 -> left >>> (right & 31);
            case 0x80 -> -left & WORD;
            case 0xa0 -> left ^ right;
            default -> UNKNOWN;
        };
    }
}
