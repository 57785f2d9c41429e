package dev.forensics.report.language.dwarf;

import dev.forensics.linux.elf.FrameRule;
import dev.forensics.report.process.ProcessView;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Optional;
import java.util.function.IntFunction;
import java.util.function.LongBinaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * Finds the variables of one machine frame, by evaluating their location expressions.
 *
 * @param bias of the file that the debug data is from
 * @param base the stack pointer before the call that made the frame
 * @param registers by their DWARF numbers, those general ones that still have this frame's value
 */
public record FrameVariables(
        ProcessView view, long bias, long instruction, long base, IntFunction<Optional<Long>> registers) {
    private static final Datum NOTHING = new Datum(offset -> Datum.MISSING);
    private static final int LONGEST_EXPRESSION = 1024;

    /** Empty if the variable is nowhere at this instruction. */
    public Optional<Datum> locate(SourceFrame source, DebugEntry variable) {
        try {
            return expression(variable, DwarfAttribute.LOCATION)
                    .map(code -> new Evaluation(variable.unit(), source.host()).pieces(new DwarfCursor(code, 0)))
                    .or(() -> variable.number(DwarfAttribute.CONSTANT).map(Datum::ofWord));
        } catch (DamagedDwarfException e) {
            return Optional.empty();
        }
    }

    private Optional<ByteBuffer> expression(DebugEntry entry, int attribute) {
        return AddressLists.expressionAt(entry, attribute, instruction - bias)
                .filter(code -> code.limit() <= LONGEST_EXPRESSION);
    }

    /** DWARF's stack machine. It has no jumps here. An operation that it lacks drops the rest of the value. */
    private final class Evaluation {
        private final DwarfUnit unit;
        private final @Nullable DebugEntry host;
        private final Deque<Optional<Long>> stack = new ArrayDeque<>();
        private boolean isValue;

        Evaluation(DwarfUnit unit, @Nullable DebugEntry host) {
            this.unit = unit;
            this.host = host;
        }

        Datum pieces(DwarfCursor code) {
            while (code.hasMore()) {
                int operation = code.u8();
                if (operation == 0x93) {
                    Datum piece = result();
                    long size = code.uleb();
                    return piece.followedBy(size, new Evaluation(unit, host).pieces(code));
                } else if (!run(operation, code)) {
                    return NOTHING;
                }
            }
            return result();
        }

        private Datum result() {
            return pop().map(top -> isValue ? Datum.ofWord(top) : Datum.inMemory(view, top))
                    .orElse(NOTHING);
        }

        private boolean run(int operation, DwarfCursor code) {
            if (operation >= 0x30 && operation < 0x50) {
                return push(operation - 0x30);
            } else if ((operation >= 0x50 && operation < 0x70) || operation == 0x90) {
                isValue = true;
                return push(register(operation == 0x90 ? code.uleb() : operation - 0x50));
            } else if ((operation >= 0x70 && operation < 0x90) || operation == 0x92) {
                return push(register(operation == 0x92 ? code.uleb() : operation - 0x70)) && add(code.sleb());
            }
            return switch (operation) {
                case 0x03 -> push(code.unsigned(8) + bias);
                case 0xa1 -> push(unit.addressAt(code.uleb()) + bias);
                case 0x06 -> load(Long.BYTES);
                case 0x94 -> load(code.u8());
                case 0x08, 0x0a, 0x0c, 0x0e -> push(code.unsigned(1 << ((operation - 0x08) / 2)));
                case 0x09, 0x0b, 0x0d, 0x0f -> push(code.signed(1 << ((operation - 0x09) / 2)));
                case 0x10 -> push(code.uleb());
                case 0x11 -> push(code.sleb());
                case 0x1a -> combine((left, right) -> left & right);
                case 0x1c -> combine((left, right) -> left - right);
                case 0x1e -> combine((left, right) -> left * right);
                case 0x21 -> combine((left, right) -> left | right);
                case 0x22 -> combine(Long::sum);
                case 0x23 -> add(code.uleb());
                case 0x24 -> combine((left, right) -> left << right);
                case 0x25 -> combine((left, right) -> left >>> right);
                case 0x91 -> push(frameBase()) && add(code.sleb());
                case 0x9c -> push(base);
                case 0x9f -> isValue = true;
                default -> false;
            };
        }

        private Optional<Long> frameBase() {
            return Optional.ofNullable(host)
                    .flatMap(function -> expression(function, DwarfAttribute.FRAME_BASE))
                    .flatMap(bytes -> {
                        DwarfCursor code = new DwarfCursor(bytes, 0);
                        Evaluation inner = new Evaluation(unit, null);
                        return inner.run(code.u8(), code) && !code.hasMore() ? inner.pop() : Optional.empty();
                    });
        }

        private Optional<Long> register(long number) {
            return number >= 0 && number < FrameRule.REGISTERS ? registers.apply((int) number) : Optional.empty();
        }

        private boolean load(int size) {
            return push(pop().flatMap(address -> Datum.inMemory(view, address).unsigned(size)));
        }

        private boolean add(long constant) {
            return push(constant) && combine(Long::sum);
        }

        private boolean combine(LongBinaryOperator operator) {
            Optional<Long> right = pop();
            return push(pop().flatMap(left -> right.map(value -> operator.applyAsLong(left, value))));
        }

        private boolean push(long value) {
            return push(Optional.of(value));
        }

        private boolean push(Optional<Long> value) {
            stack.push(value);
            return true;
        }

        private Optional<Long> pop() {
            return stack.isEmpty() ? Optional.empty() : stack.pop();
        }
    }
}
