package dev.forensics.report.language.go;

import dev.forensics.report.language.dwarf.DebugInfo;
import dev.forensics.report.process.ProcessView;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** What is the same at every moment of a Go process. Each part is read when it is first needed. */
final class GoProgram {
    final GoTable table;

    /** The address of the runtime's list of goroutines, or zero until it is found. */
    long goroutineList;

    private final String versionName;
    private final Map<String, Long> linkedTypes = new HashMap<>();
    private final Map<String, Optional<Long>> offsets = new HashMap<>();
    private @Nullable DebugInfo debugInfo;

    GoProgram(GoTable table, String versionName) {
        this.table = table;
        this.versionName = versionName;
    }

    DebugInfo debugInfo() {
        if (debugInfo == null) {
            debugInfo = DebugInfo.of(table.module);
        }
        return debugInfo;
    }

    /** For a name such as {@code *http.conn}. */
    Optional<GoType> pointerType(ProcessView view, String name) {
        if (linkedTypes.isEmpty()) {
            for (long type : table.linkedTypes()) {
                linkedTypes.putIfAbsent(ReflectedType.nameOf(table, type), type);
            }
        }
        return ReflectedType.at(table, view, linkedTypes.getOrDefault(name, 0L));
    }

    /** Until the loader has relocated the binary, its types point nowhere. */
    boolean isLoaded(ProcessView view) {
        return pointerType(view, "*runtime.g")
                .orElseThrow(() -> GoVersion.refusal(versionName + " without a description of goroutines"))
                .element()
                .isPresent();
    }

    /** Of a field of the runtime's that every known version has, such as {@code g.goid}. */
    long offset(ProcessView view, String field) {
        return optionalOffset(view, field).orElseThrow(() -> GoVersion.refusal(versionName + " without " + field));
    }

    Optional<Long> optionalOffset(ProcessView view, String field) {
        return offsets.computeIfAbsent(field, unused -> {
            int dot = field.indexOf('.');
            return structure(view, field.substring(0, dot))
                    .flatMap(type -> type.field(field.substring(dot + 1)))
                    .map(GoType.Field::offset);
        });
    }

    /** The scheduler's structures are described like any other. A goroutine holds its saved registers itself. */
    private Optional<GoType> structure(ProcessView view, String name) {
        return name.equals("gobuf")
                ? structure(view, "g").flatMap(type -> type.field("sched")).map(GoType.Field::type)
                : pointerType(view, "*runtime." + name).flatMap(GoType::element);
    }
}
