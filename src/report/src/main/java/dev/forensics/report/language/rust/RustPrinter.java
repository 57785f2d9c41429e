package dev.forensics.report.language.rust;

import dev.forensics.debug.events.Quoting;
import dev.forensics.report.language.dwarf.Datum;
import dev.forensics.report.language.dwarf.DebugEntry;
import dev.forensics.report.language.dwarf.DwarfAttribute;
import dev.forensics.report.language.dwarf.DwarfTag;
import dev.forensics.report.language.dwarf.ValueText;
import java.math.BigInteger;
import java.util.List;
import java.util.Optional;
import java.util.function.LongFunction;
import java.util.regex.Pattern;
import java.util.stream.LongStream;

/** Writes a value much as a derived {@code Debug} would. */
final class RustPrinter {
    private static final Pattern TEXT =
            Pattern.compile("(&(mut )?|alloc::boxed::Box<)(str|std::[a-z_:]*(Path|OsStr))\\b.*");
    private static final int DEEPEST = 4;
    private static final int MOST_BUCKETS = 4096;
    private static final int FREE_BUCKET = 0x80;

    // The standard's encodings of base types.
    private static final int BOOLEAN = 2;
    private static final int FLOAT = 4;
    private static final int SIGNED = 5;
    private static final int CHARACTER = 0x10;

    private final ValueText text;

    private RustPrinter(ValueText text) {
        this.text = text;
    }

    static String print(RustValue value) {
        return new RustPrinter(new ValueText(value.view())).print(value, 0);
    }

    private String print(RustValue value, int depth) {
        if (text.isSpent()) {
            return ValueText.MORE;
        }
        DebugEntry type = value.type();
        Optional<String> printed = switch (type.tag()) {
            case DwarfTag.BASE -> scalar(type, value.datum());
            case DwarfTag.ENUMERATION -> constant(type, value.datum());
            case DwarfTag.POINTER -> value.datum().word(0).map(address -> pointer(value, address, depth));
            case DwarfTag.ARRAY ->
                type.type()
                        .map(element -> "["
                                + list(
                                        RustValue.lengthOf(type),
                                        depth,
                                        i -> print(value.part(element, i * RustValue.sizeOf(element)), depth + 1))
                                + "]");
            case DwarfTag.STRUCTURE ->
                value.isEnum() ? value.variant().map(variant -> fields(variant, depth)) : struct(value, depth);
            default -> Optional.of("<" + type.name() + ">");
        };
        return printed.orElse(ValueText.MISSING);
    }

    private static Optional<String> scalar(DebugEntry type, Datum datum) {
        long size = RustValue.sizeOf(type);
        int encoding = type.number(DwarfAttribute.ENCODING).orElse(0L).intValue();
        if (size == 0) {
            return Optional.of("()");
        } else if (size > Long.BYTES) {
            return datum.word(0)
                    .flatMap(low -> datum.word(8).map(high -> {
                        BigInteger upper = encoding == SIGNED ? BigInteger.valueOf(high) : unsigned(high);
                        return upper.shiftLeft(Long.SIZE).or(unsigned(low)).toString();
                    }));
        }
        return switch (encoding) {
            case BOOLEAN -> datum.unsigned(size).map(bit -> String.valueOf((bit & 1) != 0));
            case FLOAT -> datum.floating(size);
            case SIGNED -> datum.signed(size).map(String::valueOf);
            case CHARACTER ->
                datum.unsigned(size)
                        .map(Long::intValue)
                        .filter(Character::isValidCodePoint)
                        .map(code -> "'" + Character.toString(code) + "'");
            default -> datum.unsigned(size).map(Long::toUnsignedString);
        };
    }

    private static BigInteger unsigned(long word) {
        return new BigInteger(Long.toUnsignedString(word));
    }

    private static Optional<String> constant(DebugEntry type, Datum datum) {
        long size = RustValue.sizeOf(type);
        return datum.unsigned(size)
                .map(number -> type.children(DwarfTag.ENUMERATOR).stream()
                        .filter(each -> each.number(DwarfAttribute.CONSTANT)
                                .flatMap(stated -> Datum.ofWord(stated).unsigned(size))
                                .equals(Optional.of(number)))
                        .map(DebugEntry::name)
                        .findFirst()
                        .orElse(type.name() + "(" + number + ")"));
    }

    /** A raw pointer promises nothing about its target. */
    private String pointer(RustValue value, long address, int depth) {
        String name = value.type().name();
        return value.target()
                .filter(target -> !name.startsWith("*")
                        && !name.isEmpty()
                        && target.type().tag() != DwarfTag.FUNCTION_TYPE)
                .map(target -> print(target, depth))
                .orElse(Quoting.hex(address));
    }

    private Optional<String> struct(RustValue value, int depth) {
        Optional<RustValue> start = value.field("data_ptr");
        if (start.isPresent()) {
            boolean isText = TEXT.matcher(value.type().name()).matches();
            return sequence(value, start, start.flatMap(each -> each.type().type()), "length", isText, depth);
        }
        Optional<RustValue> pointer = value.inner(RustValue::isPointer);
        return switch (value.type().path().replaceFirst("<.*", "")) {
            case "alloc::string::String", "std::path::PathBuf", "std::ffi::os_str::OsString" ->
                sequence(value, pointer, pointer.flatMap(each -> each.type().type()), "len", true, depth);
            case "alloc::vec::Vec" -> sequence(value, pointer, value.typeArgument("T"), "len", false, depth);
            case "bytes::bytes::Bytes" -> {
                Optional<RustValue> bytes = value.field("ptr");
                yield sequence(value, bytes, bytes.flatMap(each -> each.type().type()), "len", false, depth);
            }
            case "alloc::sync::Arc", "alloc::rc::Rc" ->
                pointer.flatMap(RustValue::target)
                        .flatMap(shared -> shared.field("data").or(() -> shared.field("value")))
                        .map(held -> print(held, depth))
                        .or(() -> Optional.of(fields(value, depth)));
            case "core::cell::UnsafeCell", "core::cell::Cell", "core::pin::Pin" ->
                value.fields().stream().findFirst().map(held -> print(held, depth));
            case "std::collections::hash::map::HashMap" -> table(value, true, depth);
            case "std::collections::hash::set::HashSet" -> table(value, false, depth);
            default ->
                Optional.of(
                        value.field("vtable").isPresent()
                                        && value.field("pointer").isPresent()
                                ? "<" + value.type().name() + ">"
                                : fields(value, depth));
        };
    }

    private Optional<String> sequence(
            RustValue value,
            Optional<RustValue> pointer,
            Optional<DebugEntry> element,
            String lengthField,
            boolean isText,
            int depth) {
        Optional<Long> start = pointer.flatMap(each -> each.datum().word(0));
        Optional<Long> length = value.wordIn(lengthField);
        if (start.isEmpty() || length.isEmpty() || element.isEmpty()) {
            return Optional.empty();
        } else if (isText || element.get().name().equals("u8")) {
            return Optional.of((isText ? "" : "b") + text.quoted(start.get(), length.get()));
        }
        long size = RustValue.sizeOf(element.get());
        return Optional.of(
                length.get() >= 0 && text.holds(start.get(), length.get() * size)
                        ? "["
                                + list(
                                        length.get(),
                                        depth,
                                        i -> print(value.at(element.get(), start.get() + i * size), depth + 1))
                                + "]"
                        : ValueText.unreadable(start.get()));
    }

    /** Each bucket has a control byte, and the buckets lie before those, in the opposite order. */
    private Optional<String> table(RustValue value, boolean hasValues, int depth) {
        Optional<DebugEntry> pair = value.inner(field -> field.type().name().startsWith("RawTable<"))
                .flatMap(table -> table.typeArgument("T"));
        Optional<Long> control = value.wordIn("ctrl");
        Optional<Long> mask = value.wordIn("bucket_mask");
        if (pair.isEmpty() || control.isEmpty() || mask.isEmpty()) {
            return Optional.empty();
        } else if (!text.holds(control.get(), mask.get() + 1)) {
            return Optional.of(ValueText.unreadable(control.get()));
        }
        long[] used = LongStream.rangeClosed(0, Math.min(mask.get(), MOST_BUCKETS))
                .filter(bucket -> value.view().readUnsignedByte(control.get() + bucket) < FREE_BUCKET)
                .toArray();
        boolean hasMore = value.wordIn("items").orElse(0L) > used.length;
        return Optional.of("{"
                + list(used.length + (hasMore ? 1 : 0), depth, i -> {
                    if (i == used.length) {
                        return ValueText.MORE;
                    }
                    RustValue entry =
                            value.at(pair.get(), control.get() - (used[(int) i] + 1) * RustValue.sizeOf(pair.get()));
                    return entry.field("__0").map(key -> print(key, depth + 1)).orElse("")
                            + entry.field("__1")
                                    .filter(held -> hasValues)
                                    .map(held -> ": " + print(held, depth + 1))
                                    .orElse("");
                })
                + "}");
    }

    private String fields(RustValue value, int depth) {
        String name = value.type().name().replaceFirst("^\\(.*|<.*", "");
        List<RustValue> fields = value.fields().stream()
                .filter(field -> !field.type().name().startsWith("PhantomData<"))
                .toList();
        boolean isTuple = fields.stream().allMatch(field -> field.name().startsWith("__"));
        // A wrapper such as Some takes little room, so it does not count as a level.
        int inner = isTuple && fields.size() == 1 ? depth : depth + 1;
        String parts = list(fields.size(), inner - 1, i -> {
            RustValue field = fields.get((int) i);
            return (isTuple ? "" : field.name() + ": ") + print(field, inner);
        });
        return fields.isEmpty() ? name : isTuple ? name + "(" + parts + ")" : name + " { " + parts + " }";
    }

    private String list(long count, int depth, LongFunction<String> element) {
        return depth < DEEPEST || count == 0 ? text.list(count, element) : ValueText.MORE;
    }
}
