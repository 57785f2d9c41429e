package dev.forensics.report.language.dwarf;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A function of the source that is active at some address, perhaps inlined.
 *
 * @param host the function whose machine code it is in
 * @param line 0 if the compiler gave none
 * @param variables its arguments and those variables whose block holds the address, outer ones first
 */
public record SourceFrame(
        DebugEntry function, DebugEntry host, @Nullable String file, int line, List<DebugEntry> variables) {

    /** The standard's number for the language of its unit. */
    public long language() {
        return host.unit().root.number(DwarfAttribute.LANGUAGE).orElse(0L);
    }
}
