package dev.forensics.report.language.hotspot;

import dev.forensics.report.language.UnknownRuntime;
import dev.forensics.report.process.ElfModule;
import dev.forensics.report.process.ProcessView;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.function.LongConsumer;

/** The tables in which libjvm describes its own types, fields and constants. Names are written as {@code Type::field}. */
final class VmStructs {
    private static final String PREFIX = "gHotSpotVM";
    private static final int MOST_ENTRIES = 8192;
    private static final int LONGEST_NAME = 200;

    /** A field's offset, a static field's address, a constant's value, or a type's size. */
    private final Map<String, Long> numbers = new HashMap<>();

    private final Map<String, Long> flagAddresses = new HashMap<>();

    private VmStructs() {}

    static boolean areIn(ElfModule module) {
        return module.address(PREFIX + "Structs").isPresent();
    }

    /** Empty until the library's constructors have filled the tables. */
    static Optional<VmStructs> read(ProcessView view, ElfModule module) {
        Exports exports = new Exports(view, module);
        if (exports.value("LongConstantEntryArrayStride") == 0) {
            return Optional.empty();
        }
        VmStructs structs = new VmStructs();
        exports.forEach("Struct", entry -> {
            boolean isStatic = view.readInt(exports.column(entry, "StructEntryIsStatic")) != 0;
            structs.numbers.put(
                    exports.text(entry, "StructEntryTypeName") + "::" + exports.text(entry, "StructEntryFieldName"),
                    view.readLong(exports.column(entry, isStatic ? "StructEntryAddress" : "StructEntryOffset")));
        });
        exports.forEach(
                "Type",
                entry -> structs.numbers.put(
                        exports.text(entry, "TypeEntryTypeName"),
                        view.readLong(exports.column(entry, "TypeEntrySize"))));
        exports.forEach(
                "IntConstant",
                entry -> structs.numbers.put(exports.text(entry, "IntConstantEntryName"), (long)
                        view.readInt(exports.column(entry, "IntConstantEntryValue"))));
        structs.readFlags(view);
        return Optional.of(structs);
    }

    private void readFlags(ProcessView view) {
        long count = Math.min(view.readLong(get("JVMFlag::numFlags")), MOST_ENTRIES);
        long flags = view.readLong(get("JVMFlag::flags"));
        for (long index = 0; index < count; index++) {
            long flag = flags + index * get("JVMFlag");
            flagAddresses.put(
                    view.readText(view.readLong(flag + get("JVMFlag::_name")), LONGEST_NAME),
                    view.readLong(flag + get("JVMFlag::_addr")));
        }
    }

    long get(String name) {
        Long number = numbers.get(name);
        if (number == null) {
            throw new UnknownRuntime("A HotSpot whose tables lack " + name, HotSpotRuntime.KNOWN);
        }
        return number;
    }

    boolean has(String name) {
        return numbers.containsKey(name);
    }

    /** Zero if this build has no such option. */
    long flagAddress(String name) {
        return flagAddresses.getOrDefault(name, 0L);
    }

    /** The exported variables that say where the tables and their columns are. */
    private record Exports(ProcessView view, ElfModule module) {
        long value(String name) {
            return module.address(PREFIX + name).map(view::readLong).orElse(0L);
        }

        /** Each entry starts with a name, and the last has none. */
        void forEach(String table, LongConsumer action) {
            long stride = value(table + "EntryArrayStride");
            long entry = value(table + "s");
            for (int count = 0; count < MOST_ENTRIES && view.readLong(entry) != 0; count++, entry += stride) {
                action.accept(entry);
            }
        }

        long column(long entry, String name) {
            return entry + value(name + "Offset");
        }

        String text(long entry, String column) {
            return view.readText(view.readLong(column(entry, column)), LONGEST_NAME);
        }
    }
}
