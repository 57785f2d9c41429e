package dev.forensics.report.language.cxx;

import dev.forensics.report.process.ProcessView;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Optional;
import java.util.regex.Pattern;

/**
 * A {@code std::type_info}. Its own dynamic type says how it lists its bases.
 *
 * <pre>
 * one base: | table:8 | name:8 | base:8 |
 * others:   | table:8 | name:8 | 4 | count:4 | for each: base:8 | flags:1 | offset:7 |
 * </pre>
 */
record CxxType(ProcessView view, long address) {
    private static final Pattern NESTED = Pattern.compile("^std::(?:_Nested_exception|__nested)<(.*?) ?>$");
    private static final int LONGEST_NAME = 4096;
    private static final int MOST_BASES = 64;
    private static final int IS_VIRTUAL = 1;

    private record Part(CxxType type, long address) {}

    /** A star marks a type that is local to its file. */
    String mangled() {
        return view.readText(view.readLong(address + Long.BYTES), LONGEST_NAME).replaceFirst("^\\*", "");
    }

    /** {@code throw_with_nested} derives a type of its own from the one that the program names. */
    String name() {
        String mangled = mangled();
        return NESTED.matcher(view.symbolizer().demangleType(mangled).orElse(mangled))
                .replaceFirst("$1");
    }

    /** Where an object of this type has a base class. */
    Optional<Long> base(String mangledBase, long object) {
        Deque<Part> open = new ArrayDeque<>();
        open.add(new Part(this, object));
        for (int i = 0; i < MOST_BASES && !open.isEmpty(); i++) {
            Part part = open.remove();
            if (part.type.mangled().equals(mangledBase)) {
                return Optional.of(part.address);
            }
            part.type.addBases(part.address, open);
        }
        return Optional.empty();
    }

    private void addBases(long object, Deque<Part> parts) {
        String kind = new CxxType(view, view.readLong(view.readLong(address) - Long.BYTES)).mangled();
        if (kind.endsWith("__si_class_type_infoE")) {
            parts.add(new Part(new CxxType(view, view.readLong(address + 16)), object));
        } else if (kind.endsWith("__vmi_class_type_infoE")) {
            for (long i = 0; i < Math.min(view.readInt(address + 20), MOST_BASES); i++) {
                long place = view.readLong(address + 32 + 16 * i);
                // For a virtual base, the offset says where the object's table has the real one.
                long offset =
                        (place & IS_VIRTUAL) == 0 ? place >> 8 : view.readLong(view.readLong(object) + (place >> 8));
                parts.add(new Part(new CxxType(view, view.readLong(address + 24 + 16 * i)), object + offset));
            }
        }
    }
}
