package dev.forensics.report.language.rust;

import java.net.IDN;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;

/** A parser for the grammar of v0 symbols, as the rustc book gives it. Each rule returns its text. */
final class V0Symbol {
    private static final int MOST_STEPS = 20_000;
    private static final int DEEPEST = 200;
    private static final int LONGEST = 1 << 14;
    private static final String DIGITS = "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";

    /** By their letters, from a. */
    private static final List<String> BASIC_TYPES = List.of(
            "i8,bool,char,f64,str,f32,,u8,isize,usize,,i32,u32,i128,u128,_,,,i16,u16,(),...,,i64,u64,!".split(",", -1));

    private final String symbol;
    private int at;
    private int steps;
    private int depth;
    private long boundLifetimes;

    private V0Symbol(String symbol) {
        this.symbol = symbol;
    }

    /** @param symbol what follows {@code _R} */
    static Optional<String> demangle(String symbol) {
        try {
            return Optional.of(new V0Symbol(symbol).path(true));
        } catch (IllegalArgumentException e) {
            return Optional.empty();
        }
    }

    /** Back references can make a short symbol stand for an endless text. */
    private String bounded(Supplier<String> rule) {
        require(++steps < MOST_STEPS && ++depth < DEEPEST);
        String text = rule.get();
        require(text.length() < LONGEST);
        depth--;
        return text;
    }

    private String path(boolean isValue) {
        return bounded(() -> switch (next()) {
            case 'C' -> {
                optionalNumber('s');
                yield identifier();
            }
            case 'N' -> nested(isValue);
            case 'M' -> "<" + implementor() + ">";
            case 'X' -> "<" + implementor() + " as " + path(false) + ">";
            case 'Y' -> "<" + type() + " as " + path(false) + ">";
            case 'I' -> path(isValue) + (isValue ? "::<" : "<") + String.join(", ", list(this::argument)) + ">";
            case 'B' -> earlier(() -> path(isValue));
            default -> throw new IllegalArgumentException("not a path");
        });
    }

    private String nested(boolean isValue) {
        char namespace = next();
        String outer = path(isValue);
        long index = optionalNumber('s');
        String name = identifier();
        if (Character.isLowerCase(namespace)) {
            return name.isEmpty() ? outer : outer + "::" + name;
        }
        String kind = namespace == 'C' ? "closure" : namespace == 'S' ? "shim" : String.valueOf(namespace);
        return outer + "::{" + kind + (name.isEmpty() ? "" : ":" + name) + "#" + index + "}";
    }

    private String implementor() {
        optionalNumber('s');
        path(false);
        return type();
    }

    private String argument() {
        return take('L') ? lifetime() : take('K') ? constant() : type();
    }

    private String type() {
        return bounded(() -> {
            char tag = next();
            if (tag >= 'a' && tag <= 'z') {
                String name = BASIC_TYPES.get(tag - 'a');
                require(!name.isEmpty());
                return name;
            }
            return switch (tag) {
                case 'R', 'Q' ->
                    "&" + (take('L') ? lifetime() + " " : "").replace("'_ ", "") + (tag == 'Q' ? "mut " : "") + type();
                case 'P' -> "*const " + type();
                case 'O' -> "*mut " + type();
                case 'A' -> "[" + type() + "; " + constant() + "]";
                case 'S' -> "[" + type() + "]";
                case 'T' -> tuple(list(this::type));
                case 'F' -> withBinder(this::signature);
                case 'D' -> "dyn " + withBinder(() -> String.join(" + ", list(this::trait))) + objectLifetime();
                case 'B' -> earlier(this::type);
                default -> {
                    at--;
                    yield path(false);
                }
            };
        });
    }

    private static String tuple(List<String> parts) {
        return "(" + String.join(", ", parts) + (parts.size() == 1 ? ",)" : ")");
    }

    private String signature() {
        String prefix = (take('U') ? "unsafe " : "")
                + (take('K') ? "extern \"" + (take('C') ? "C" : identifier().replace('_', '-')) + "\" " : "");
        return prefix + "fn(" + String.join(", ", list(this::type)) + ")" + (take('u') ? "" : " -> " + type());
    }

    private String trait() {
        String trait = path(false);
        while (take('p')) {
            String open = trait.endsWith(">") ? trait.substring(0, trait.length() - 1) + ", " : trait + "<";
            trait = open + identifier() + " = " + type() + ">";
        }
        return trait;
    }

    private String objectLifetime() {
        require(take('L'));
        String lifetime = lifetime();
        return lifetime.equals("'_") ? "" : " + " + lifetime;
    }

    private String withBinder(Supplier<String> rule) {
        long count = optionalNumber('G');
        require(count < DEEPEST);
        List<String> names = new ArrayList<>();
        for (long i = 0; i < count; i++) {
            names.add(lifetimeName(boundLifetimes++));
        }
        String text = rule.get();
        boundLifetimes -= count;
        return (count == 0 ? "" : "for<" + String.join(", ", names) + "> ") + text;
    }

    private String lifetime() {
        long index = number();
        return index == 0 || index > boundLifetimes ? "'_" : lifetimeName(boundLifetimes - index);
    }

    private static String lifetimeName(long level) {
        return level < 26 ? "'" + (char) ('a' + level) : "'_" + level;
    }

    private String constant() {
        return bounded(() -> switch (next()) {
            case 'p' -> "_";
            case 'B' -> earlier(this::constant);
            case 'b' -> String.valueOf(hexadecimal() != 0);
            case 'c' -> "'" + Character.toString((int) hexadecimal()) + "'";
            case 'a', 's', 'l', 'x', 'n', 'i', 'h', 't', 'm', 'y', 'o', 'j' ->
                (take('n') ? "-" : "") + Long.toUnsignedString(hexadecimal());
            default -> throw new IllegalArgumentException("not a constant");
        });
    }

    private long hexadecimal() {
        int end = symbol.indexOf('_', at);
        require(end >= 0);
        long value = Long.parseUnsignedLong("0" + symbol.substring(at, end), 16);
        at = end + 1;
        return value;
    }

    private String identifier() {
        boolean isPunycode = take('u');
        int start = at;
        if (!take('0')) {
            while (at < symbol.length() && Character.isDigit(symbol.charAt(at))) {
                at++;
            }
        }
        int length = Integer.parseInt(symbol.substring(start, at));
        take('_');
        require(length <= symbol.length() - at);
        String name = symbol.substring(at, at + length);
        at += length;
        return isPunycode ? IDN.toUnicode("xn--" + name.replaceFirst("_([^_]*)$", "-$1")) : name;
    }

    private List<String> list(Supplier<String> rule) {
        List<String> parts = new ArrayList<>();
        while (!take('E')) {
            parts.add(rule.get());
        }
        return parts;
    }

    private String earlier(Supplier<String> rule) {
        int reference = at - 1;
        long target = number();
        require(target < reference);
        int after = at;
        at = (int) target;
        String text = rule.get();
        at = after;
        return text;
    }

    private long optionalNumber(char tag) {
        return take(tag) ? number() + 1 : 0;
    }

    /** In base 62, and one more than its digits say. A crate's hash overflows, and is never shown. */
    private long number() {
        if (take('_')) {
            return 0;
        }
        long value = 0;
        while (!take('_')) {
            int digit = DIGITS.indexOf(next());
            require(digit >= 0);
            value = value * DIGITS.length() + digit;
        }
        return (value + 1) & Long.MAX_VALUE;
    }

    private char next() {
        require(at < symbol.length());
        return symbol.charAt(at++);
    }

    private boolean take(char wanted) {
        boolean isThere = at < symbol.length() && symbol.charAt(at) == wanted;
        at += isThere ? 1 : 0;
        return isThere;
    }

    private static void require(boolean condition) {
        if (!condition) {
            throw new IllegalArgumentException("not a v0 symbol");
        }
    }
}
