package dev.forensics.report.language.go;

import dev.forensics.report.language.dwarf.DebugEntry;
import dev.forensics.report.language.dwarf.DwarfAttribute;
import dev.forensics.report.language.dwarf.DwarfTag;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** A type in the debug data. Many have no descriptor, since the runtime never needs one. */
record DeclaredType(DebugEntry entry) implements GoType {
    private static final int MOST_ALIASES = 8;

    static Optional<GoType> of(Optional<DebugEntry> entry) {
        return entry.map(DeclaredType::new);
    }

    private Stream<DebugEntry> aliases() {
        return Stream.iterate(
                        Optional.of(entry),
                        Optional::isPresent,
                        alias -> alias.filter(each -> each.tag() == DwarfTag.TYPEDEF)
                                .flatMap(DebugEntry::type))
                .limit(MOST_ALIASES)
                .flatMap(Optional::stream);
    }

    private DebugEntry definition() {
        return aliases()
                .filter(alias -> alias.tag() != DwarfTag.TYPEDEF
                        || alias.number(DwarfAttribute.GO_KIND).orElse(0L) != 0)
                .findFirst()
                .orElse(entry);
    }

    /** With only the last part of each package's path, as the runtime has it. */
    @Override
    public String name() {
        // A generic function calls its type arguments .param0 and so on.
        DebugEntry named = entry.name().startsWith(".") ? entry.type().orElse(entry) : entry;
        return named.name().replaceAll("[\\w.~-]++/", "");
    }

    @Override
    public Kind kind() {
        DebugEntry definition = definition();
        if (definition.tag() == DwarfTag.POINTER) {
            return definition.has(DwarfAttribute.TYPE) ? Kind.POINTER : Kind.UNSAFE_POINTER;
        }
        return Kind.numbered(definition.number(DwarfAttribute.GO_KIND).orElse(0L));
    }

    @Override
    public long size() {
        return aliases()
                .flatMap(alias -> alias.number(DwarfAttribute.BYTE_SIZE).stream())
                .findFirst()
                .orElse((long) Long.BYTES);
    }

    @Override
    public Optional<GoType> element() {
        return of(definition().reference(DwarfAttribute.GO_ELEMENT).or(definition()::type));
    }

    @Override
    public Optional<GoType> key() {
        return of(definition().reference(DwarfAttribute.GO_KEY));
    }

    @Override
    public List<Field> fields() {
        return definition().children(DwarfTag.MEMBER).stream()
                .flatMap(member -> of(member.type()).stream()
                        .map(type -> new Field(
                                member.name(),
                                type,
                                member.number(DwarfAttribute.MEMBER_OFFSET).orElse(0L))))
                .toList();
    }

    @Override
    public boolean hasMethods() {
        return aliases().anyMatch(alias -> alias.name().equals("runtime.iface"));
    }
}
