package dev.forensics.linux.seccomp;

import dev.forensics.linux.seccomp.Filter.Instruction;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/** Writes a part of a seccomp filter: rules that each give a verdict, and otherwise lead on to whatever follows. */
public final class FilterWriter {
    public static final long ALLOW = 0x7fff0000L;
    public static final long KILL_THREAD = 0;
    /** Plus the error. */
    public static final long ERRNO = 0x00050000L;

    public static final long NATIVE_ARCHITECTURE = 0xc000003eL;

    private static final int NUMBER_AT = 0;
    private static final int ARCHITECTURE_AT = 4;
    private static final int ADDRESS_AT = 8;
    private static final int ARGUMENTS_AT = 16;
    private static final int LOAD = 0x20;
    private static final int AND = 0x54;
    private static final int JUMP = 0x05;
    private static final int IF_EQUAL = 0x15;
    private static final int IF_ABOVE = 0x25;
    private static final int IF_AT_LEAST = 0x35;
    private static final int RETURN = 0x06;
    private static final long WORD = 0xffffffffL;

    private FilterWriter() {}

    /** One word of {@code struct seccomp_data} lies between two values, both included. */
    public record WordRange(int offset, long least, long most) {}

    /** Holds if all its ranges do. */
    public record Condition(List<WordRange> ranges) {
        public static Condition architecture(long value) {
            return word(ARCHITECTURE_AT, value, value);
        }

        public static Condition number(int value) {
            return word(NUMBER_AT, value, value);
        }

        /** Both addresses must lie in the same 4 GiB. */
        public static Condition calledFrom(long first, long last) {
            return word(ADDRESS_AT + Integer.BYTES, first >>> Integer.SIZE, first >>> Integer.SIZE)
                    .and(word(ADDRESS_AT, first & WORD, last & WORD));
        }

        /** For an argument that the kernel cuts to 32 bits. */
        public static Condition lowHalf(int argument, long least, long most) {
            return word(ARGUMENTS_AT + argument * Long.BYTES, least & WORD, most & WORD);
        }

        public static Condition highHalf(int argument, long least, long most) {
            return word(ARGUMENTS_AT + argument * Long.BYTES + Integer.BYTES, least, most);
        }

        public static Condition intIs(int argument, long value) {
            return lowHalf(argument, value, value);
        }

        public static Condition longIs(int argument, long value) {
            return intIs(argument, value).and(highHalf(argument, value >>> Integer.SIZE, value >>> Integer.SIZE));
        }

        private static Condition word(int offset, long least, long most) {
            return new Condition(List.of(new WordRange(offset, least, most)));
        }

        public Condition and(Condition other) {
            return new Condition(
                    Stream.concat(ranges.stream(), other.ranges.stream()).toList());
        }
    }

    public static List<Instruction> verdict(long value) {
        return List.of(new Instruction(RETURN, 0, 0, value));
    }

    /** The body is run if the condition holds, and skipped if not. */
    public static List<Instruction> when(Condition condition, List<Instruction> body) {
        List<Instruction> steps = new ArrayList<>(body);
        int failure = body.size();
        if (body.size() > 1) {
            // A conditional jump reaches only 255 steps.
            steps.addAll(0, List.of(jump(1), jump(body.size())));
            failure = 1;
        }
        for (int index = condition.ranges.size() - 1; index >= 0; index--) {
            WordRange range = condition.ranges.get(index);
            if (range.least == range.most) {
                steps.add(0, new Instruction(IF_EQUAL, 0, failure++, range.least));
            } else {
                steps.add(0, new Instruction(IF_ABOVE, failure++, 0, range.most));
                steps.add(0, new Instruction(IF_AT_LEAST, 0, failure++, range.least));
            }
            steps.add(0, new Instruction(LOAD, 0, 0, range.offset));
            failure++;
        }
        return steps;
    }

    /** For any other call nothing but its number is loaded, so the kernel can still remember that it is allowed. */
    public static List<Instruction> whenOneOf(List<Integer> numbers, List<Instruction> body) {
        List<Instruction> steps = new ArrayList<>(List.of(new Instruction(LOAD, 0, 0, NUMBER_AT)));
        for (int index = 0; index < numbers.size(); index++) {
            steps.add(new Instruction(IF_EQUAL, numbers.size() - index, 0, numbers.get(index)));
        }
        steps.add(jump(body.size()));
        steps.addAll(body);
        return steps;
    }

    /** Leaves the machine as a filter finds it at its start. Nothing here touches the other register or the memory. */
    public static List<Instruction> reset() {
        return List.of(new Instruction(AND, 0, 0, 0));
    }

    private static Instruction jump(int distance) {
        return new Instruction(JUMP, 0, 0, distance);
    }
}
