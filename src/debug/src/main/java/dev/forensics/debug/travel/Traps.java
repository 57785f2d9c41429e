package dev.forensics.debug.travel;

import dev.forensics.linux.ForensicsException;
import java.util.List;
import java.util.Set;
import java.util.function.IntPredicate;

/** What a run stops for. A fatal signal always stops it. */
public record Traps(Set<Long> breakpoints, List<Watchpoint> watchpoints, IntPredicate signals) {
    public static final Traps NONE = new Traps(Set.of(), List.of(), signal -> false);

    public Traps {
        breakpoints = Set.copyOf(breakpoints);
        watchpoints = List.copyOf(watchpoints);
        if (!Watchpoint.fit(watchpoints)) {
            throw new ForensicsException("the CPU can watch four aligned pieces of up to 8 bytes; watch less memory");
        }
    }

    static Traps watching(List<Watchpoint> watchpoints) {
        return new Traps(Set.of(), watchpoints, signal -> false);
    }

    boolean isEmpty() {
        return breakpoints.isEmpty() && watchpoints.isEmpty();
    }
}
