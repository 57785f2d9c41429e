package dev.forensics.report.language.v8;

import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.regex.Pattern;

/**
 * V8's description of the interpreter's frames that an optimised frame stands for at one call. It is a row of steps: a
 * frame, then where each of its values is, then the next frame, from the outermost on. A translation may say that some of its
 * steps are those of an earlier one.
 */
final class Translation {
    private static final int MOST_STEPS = 100_000;

    enum Kind {
        BEGIN,
        FEEDBACK,
        /** So many steps as the earlier translation has them. */
        REPEAT,
        /** A frame of JavaScript, with its bytecode offset and its function's literal. */
        FUNCTION,
        /** A frame of an inlined builtin, with the same. */
        BUILTIN,
        /** A frame that no stack shows. */
        FRAME,
        /** An object that was never allocated, of so many values. */
        OBJECT,
        /** A string that was never joined, of two values. */
        PAIR,
        LITERAL,
        // In a slot of the frame.
        TAGGED,
        INT,
        UINT,
        BOOL,
        DOUBLE,
        /** A value that is not read. */
        OTHER
    }

    record Opcode(Kind kind, int operands) {}

    record Opcodes(List<Opcode> all) {
        static Opcodes parse(String words) {
            return new Opcodes(Pattern.compile(" ")
                    .splitAsStream(words)
                    .map(word -> word.split(":"))
                    .map(parts ->
                            new Opcode(Kind.valueOf(parts[0].toUpperCase(Locale.ROOT)), Integer.parseInt(parts[1])))
                    .toList());
        }
    }

    /** With its first two operands, still packed. */
    record Step(Kind kind, long first, long second) {
        int operand() {
            return SevenBitNumbers.signed(first);
        }
    }

    /** The values begin with the closure and the receiver, and go on with the parameters and the context. */
    record Frame(Step step, List<Step> values) {
        int literal() {
            return SevenBitNumbers.signed(step.second);
        }
    }

    private final byte[] bytes;
    private final List<Opcode> opcodes;
    private final boolean hasRawOpcodes;

    Translation(byte[] bytes, V8Layout layout) {
        this.bytes = bytes;
        opcodes = layout.opcodes().all();
        hasRawOpcodes = layout.get("Translation.has_raw_opcodes") != 0;
    }

    /** Those of functions and builtins, innermost first. Empty if there is no whole translation at the index. */
    List<Frame> framesAt(int index) {
        SevenBitNumbers numbers = new SevenBitNumbers(bytes, index);
        Step begin = next(numbers);
        if (begin.kind != Kind.BEGIN) {
            return List.of();
        }
        List<Step> earlier = List.of();
        if (hasRawOpcodes && begin.first != 0) {
            SevenBitNumbers basis = new SevenBitNumbers(bytes, index - (int) begin.first);
            earlier = next(basis).kind == Kind.BEGIN ? steps(basis, List.of()) : List.of();
        }
        List<Frame> frames = group(steps(numbers, earlier));
        if (frames.size() != SevenBitNumbers.signed(hasRawOpcodes ? begin.second : begin.first)) {
            return List.of();
        }
        frames.removeIf(frame -> frame.step.kind == Kind.FRAME);
        return frames;
    }

    private Step next(SevenBitNumbers numbers) {
        int number = hasRawOpcodes ? numbers.nextByte() : SevenBitNumbers.signed(numbers.nextUnsigned());
        if (number < 0 || number >= opcodes.size()) {
            return new Step(Kind.REPEAT, number - opcodes.size(), 0);
        }
        long[] operands = new long[Math.max(2, opcodes.get(number).operands)];
        for (int index = 0; index < opcodes.get(number).operands; index++) {
            operands[index] = numbers.nextUnsigned();
        }
        return new Step(opcodes.get(number).kind, operands[0], operands[1]);
    }

    private List<Step> steps(SevenBitNumbers numbers, List<Step> earlier) {
        List<Step> steps = new ArrayList<>();
        while (numbers.hasNext() && steps.size() < MOST_STEPS) {
            Step step = next(numbers);
            if (step.kind == Kind.BEGIN) {
                break;
            } else if (step.kind != Kind.REPEAT) {
                steps.add(step);
            } else if (step.first > 0 && step.first <= earlier.size() - steps.size()) {
                steps.addAll(earlier.subList(steps.size(), steps.size() + (int) step.first));
            } else {
                return List.of();
            }
        }
        return steps;
    }

    private static List<Frame> group(List<Step> steps) {
        List<Frame> frames = new ArrayList<>();
        long nested = 0;
        for (Step step : steps) {
            if (step.kind == Kind.FUNCTION || step.kind == Kind.BUILTIN || step.kind == Kind.FRAME) {
                frames.add(0, new Frame(step, new ArrayList<>()));
                nested = 0;
            } else if (step.kind != Kind.FEEDBACK && !frames.isEmpty()) {
                if (nested > 0) {
                    nested--;
                } else {
                    frames.get(0).values.add(step);
                }
                nested += step.kind == Kind.OBJECT ? step.operand() : step.kind == Kind.PAIR ? 2 : 0;
            }
        }
        return frames;
    }
}
