package dev.forensics.report.probe;

import dev.forensics.report.probe.ValueStorage.Computed;
import dev.forensics.report.probe.ValueStorage.InMemory;
import dev.forensics.report.unwind.DebugScope;
import dev.forensics.x86.code.Term;
import dev.forensics.x86.code.Term.Operator;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.NoSuchElementException;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Turns what gdb says of a variable into its storage. gdb compiles nearly any location into an agent expression, but not
 * one in vector registers or in pieces, as Go's strings are. Those come from its description.
 */
final class VariableLocations {
    private static final Pattern RANGE = Pattern.compile("Range 0x(\\p{XDigit}+)-0x(\\p{XDigit}+): ");
    private static final Pattern PIECE =
            Pattern.compile("(?s)(.*?)(?:\\[(\\d+)-byte piece]|an empty (\\d+)-byte piece)");
    private static final Pattern REGISTER = Pattern.compile("a variable in \\$(\\w+)");
    private static final Pattern FROM_REGISTER =
            Pattern.compile("a variable at offset (-?\\d+) from base reg \\$(\\w+)");
    private static final Pattern FROM_FRAME_REGISTER =
            Pattern.compile("a variable at frame base reg \\$(\\w+) offset (-?\\d+)\\+(-?\\d+)");
    private static final Pattern FROM_FRAME = Pattern.compile(
            "a (?:variable with )?complex DWARF expression[^:]*: \\d+: (?:DW_OP_fbreg (-?\\d+)|DW_OP_call_frame_cfa)");
    private static final Pattern CONSTANT = Pattern.compile("the constant (\\d+)");
    private static final Pattern INSTRUCTION = Pattern.compile("(?m)^ *\\d+ +(\\w+)(?: (-?\\d+))? *$");
    private static final Map<String, Operator> OPERATORS = Map.ofEntries(
            Map.entry("add", Operator.ADD),
            Map.entry("sub", Operator.SUBTRACT),
            Map.entry("mul", Operator.MULTIPLY),
            Map.entry("div_signed", Operator.DIVIDE),
            Map.entry("div_unsigned", Operator.DIVIDE_UNSIGNED),
            Map.entry("rem_signed", Operator.REMAINDER),
            Map.entry("rem_unsigned", Operator.REMAINDER_UNSIGNED),
            Map.entry("lsh", Operator.SHIFT_LEFT),
            Map.entry("rsh_signed", Operator.SHIFT_RIGHT_SIGNED),
            Map.entry("rsh_unsigned", Operator.SHIFT_RIGHT),
            Map.entry("bit_and", Operator.AND),
            Map.entry("bit_or", Operator.OR),
            Map.entry("bit_xor", Operator.XOR),
            Map.entry("equal", Operator.EQUAL),
            Map.entry("less_signed", Operator.LESS),
            Map.entry("less_unsigned", Operator.BELOW));

    private VariableLocations() {}

    static ValueStorage of(DebugScope.Variable variable, DebugScope scope) {
        if (variable.address().isPresent()) {
            return new InMemory(Term.of(variable.address().getAsLong()));
        } else if (variable.constant().isPresent()) {
            return new Computed(Term.of(variable.constant().getAsLong()));
        } else if (variable.description().contains("thread-local")) {
            return new ValueStorage.Missing("thread-local");
        }
        String here = descriptionAt(variable.description(), scope.pc());
        List<ValueStorage.Part> parts = new ArrayList<>();
        for (Matcher piece = PIECE.matcher(here); piece.find(); ) {
            parts.add(new ValueStorage.Part(
                    simple(piece.group(1), scope).orElse(ValueStorage.Missing.OPTIMISED_OUT),
                    Long.parseLong(piece.group(piece.group(2) != null ? 2 : 3))));
        }
        if (here.contains("-bit piece")) {
            return ValueStorage.Missing.OPTIMISED_OUT;
        } else if (!parts.isEmpty()) {
            return new ValueStorage.Split(parts);
        }
        return evaluate(variable.addressCode())
                .<ValueStorage>map(InMemory::new)
                .or(() -> simple(here, scope))
                .or(() -> evaluate(variable.valueCode()).map(Computed::new))
                .orElse(ValueStorage.Missing.OPTIMISED_OUT);
    }

    private static String descriptionAt(String description, long pc) {
        Matcher range = RANGE.matcher(description);
        if (!description.contains("multi-location")) {
            return description.replaceFirst("^Symbol \".*?\" is ", "");
        }
        while (range.find()) {
            if (Long.parseUnsignedLong(range.group(1), 16) <= pc && pc < Long.parseUnsignedLong(range.group(2), 16)) {
                return description.substring(range.end()).split("Range 0x|Base address 0x", 2)[0];
            }
        }
        return "";
    }

    private static Optional<ValueStorage> simple(String description, DebugScope scope) {
        String text = description.replaceAll("\\s+", " ").replaceAll("^(, and)? *|(, length \\d+)?[,. ]*$", "");
        Matcher words;
        if ((words = REGISTER.matcher(text)).matches()) {
            return Term.register(words.group(1)).map(Computed::new);
        } else if ((words = FROM_REGISTER.matcher(text)).matches()) {
            return at(Term.register(words.group(2)), Long.parseLong(words.group(1)));
        } else if ((words = FROM_FRAME_REGISTER.matcher(text)).matches()) {
            return at(Term.register(words.group(1)), Long.parseLong(words.group(2)) + Long.parseLong(words.group(3)));
        } else if ((words = FROM_FRAME.matcher(text)).matches()) {
            // gdb would have named any other base.
            return at(scope.frameBase(), words.group(1) == null ? 0 : Long.parseLong(words.group(1)));
        } else if ((words = CONSTANT.matcher(text)).matches()) {
            return Optional.of(new Computed(Term.of(Long.parseUnsignedLong(words.group(1)))));
        }
        return Optional.empty();
    }

    private static Optional<ValueStorage> at(Optional<Term> base, long offset) {
        return base.map(address -> new InMemory(address.plus(offset)));
    }

    /** Empty if the listing has a jump, or anything else that is no formula. */
    private static Optional<Term> evaluate(String listing) {
        Deque<Term> stack = new ArrayDeque<>();
        try {
            for (Matcher line = INSTRUCTION.matcher(listing); line.find(); ) {
                String name = line.group(1).toLowerCase(Locale.ROOT);
                long operand = line.group(2) == null ? 0 : Long.parseLong(line.group(2));
                if (name.equals("end")) {
                    return Optional.of(stack.pop());
                }
                stack.push(step(name, operand, stack).orElseThrow());
            }
        } catch (NoSuchElementException | NumberFormatException ignored) {
            // The variable counts as optimised out.
        }
        return Optional.empty();
    }

    private static Optional<Term> step(String name, long operand, Deque<Term> stack) {
        Operator operator = OPERATORS.get(name);
        if (operator != null) {
            Term right = stack.pop();
            return Optional.of(stack.pop().apply(operator, right));
        }
        return switch (name) {
            case "const8", "const16", "const32", "const64" -> Optional.of(Term.of(operand));
            case "reg" -> Term.gdbRegister((int) operand);
            case "ref8", "ref16", "ref32", "ref64" ->
                Optional.of(stack.pop().load(0, Integer.parseInt(name.substring("ref".length())) / Byte.SIZE));
            case "ext", "zero_ext" -> Optional.of(stack.pop().bits(0, (int) operand, name.equals("ext")));
            case "log_not" -> Optional.of(stack.pop().is(0));
            case "bit_not" -> Optional.of(stack.pop().apply(Operator.XOR, -1));
            case "dup" -> Optional.of(stack.element());
            case "swap" -> {
                Term top = stack.pop();
                Term below = stack.pop();
                stack.push(top);
                yield Optional.of(below);
            }
            default -> Optional.empty();
        };
    }
}
