package dev.forensics.report.language.rust;

import dev.forensics.report.language.dwarf.Datum;
import dev.forensics.report.language.dwarf.DebugEntry;
import dev.forensics.report.language.dwarf.DwarfAttribute;
import dev.forensics.report.language.dwarf.DwarfTag;
import dev.forensics.report.process.ProcessView;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;

/**
 * A value with its type, and the ways from it to others.
 *
 * @param name of its variable or field
 */
record RustValue(ProcessView view, String name, DebugEntry type, Datum datum) {
    private static final int MOST_WRAPPERS = 64;

    static long sizeOf(DebugEntry type) {
        long size = 1;
        DebugEntry element = type;
        for (int i = 0; element.tag() == DwarfTag.ARRAY && i < MOST_WRAPPERS; i++) {
            size *= lengthOf(element);
            element = element.type().orElse(element);
        }
        return size * element.number(DwarfAttribute.BYTE_SIZE).orElse((long) Long.BYTES);
    }

    static long lengthOf(DebugEntry array) {
        return array.children(DwarfTag.SUBRANGE).stream()
                .flatMap(range -> range.number(DwarfAttribute.COUNT).stream())
                .findFirst()
                .orElse(0L);
    }

    RustValue at(DebugEntry other, long address) {
        return new RustValue(view, name, other, Datum.inMemory(view, address));
    }

    RustValue part(DebugEntry other, long offset) {
        return new RustValue(view, name, other, datum.at(offset));
    }

    List<RustValue> fields() {
        return membersOf(type);
    }

    private List<RustValue> membersOf(DebugEntry holder) {
        return holder.children(DwarfTag.MEMBER).stream()
                .flatMap(member -> member(member).stream())
                .toList();
    }

    private Optional<RustValue> member(DebugEntry member) {
        long offset = member.number(DwarfAttribute.MEMBER_OFFSET).orElse(0L);
        return member.type().map(other -> new RustValue(view, member.name(), other, datum.at(offset)));
    }

    Optional<RustValue> field(String wanted) {
        return fields().stream().filter(field -> field.name.equals(wanted)).findFirst();
    }

    /** The nearest such field, however deep: the standard library's wrappers change from one version to the next. */
    Optional<RustValue> inner(Predicate<RustValue> isWanted) {
        Deque<RustValue> open = new ArrayDeque<>(fields());
        for (int i = 0; i < MOST_WRAPPERS && !open.isEmpty(); i++) {
            RustValue field = open.remove();
            if (isWanted.test(field)) {
                return Optional.of(field);
            }
            open.addAll(field.fields());
        }
        return Optional.empty();
    }

    Optional<Long> wordIn(String field) {
        return inner(each -> each.name.equals(field)).flatMap(each -> each.datum.word(0));
    }

    boolean isPointer() {
        return type.tag() == DwarfTag.POINTER;
    }

    Optional<RustValue> target() {
        return datum.word(0)
                .filter(address -> isPointer() && view.isMapped(address))
                .flatMap(address -> type.type().map(target -> at(target, address)));
    }

    Optional<DebugEntry> typeArgument(String parameter) {
        return type.children(DwarfTag.TYPE_PARAMETER).stream()
                .filter(each -> each.name().equals(parameter))
                .findFirst()
                .flatMap(DebugEntry::type);
    }

    boolean isEnum() {
        return !type.children(DwarfTag.VARIANT_PART).isEmpty();
    }

    /** Of an enum with data. The variant without a number is the one that all other numbers mean. */
    Optional<RustValue> variant() {
        DebugEntry part = type.children(DwarfTag.VARIANT_PART).get(0);
        Optional<RustValue> tag = part.reference(DwarfAttribute.DISCRIMINANT).flatMap(this::member);
        long size = tag.map(each -> sizeOf(each.type)).orElse(0L);
        Optional<Long> number = tag.flatMap(each -> each.datum.unsigned(size));
        if (tag.isPresent() && (number.isEmpty() || size > Long.BYTES)) {
            return Optional.empty();
        }
        long mask = size >= Long.BYTES ? -1 : (1L << (8 * size)) - 1;
        List<DebugEntry> variants = part.children(DwarfTag.VARIANT);
        return variants.stream()
                .filter(each -> number.isPresent()
                        && number.equals(
                                each.number(DwarfAttribute.DISCRIMINANT_VALUE).map(value -> value & mask)))
                .findFirst()
                .or(() -> variants.stream()
                        .filter(each -> !each.has(DwarfAttribute.DISCRIMINANT_VALUE))
                        .findFirst())
                .flatMap(each -> membersOf(each).stream().findFirst());
    }
}
