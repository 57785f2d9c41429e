package dev.forensics.report.language.go;

import dev.forensics.report.language.RuntimeReader;
import dev.forensics.report.unwind.StackFrame;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Stream;

/** Finds functions and lines by Go's own table, which a stripped binary has too. */
public final class GoPlaces {
    private final GoTable table;

    private GoPlaces(GoTable table) {
        this.table = table;
    }

    /** Empty unless the reader is Go's. */
    public static Optional<GoPlaces> of(RuntimeReader reader) {
        return reader instanceof GoReader go ? Optional.of(new GoPlaces(go.table())) : Optional.empty();
    }

    /** An instruction that each call runs once, with the arguments still in their registers. Inlined calls have none. */
    public Stream<Long> entryOf(String function) {
        return table.function(function).map(GoPlaces::bodyOf).stream();
    }

    private static long bodyOf(GoFunction function) {
        long body = function.afterStackCheck();
        return function.frameSize(body) > 0 ? body : function.entry;
    }

    /** The line's first instruction in each function, and in each inlined call. */
    public Stream<Long> startsOf(Predicate<String> isFile, int line) {
        return table.functions().filter(function -> !function.isWrapper()).flatMap(function -> {
            Set<List<GoFunction.Call>> seen = new HashSet<>();
            return function.startsOfLine(line).stream()
                    .filter(pc -> Stream.ofNullable(
                                    function.callsAt(pc).get(0).frame().file())
                            .anyMatch(isFile))
                    .filter(pc -> seen.add(function.callsAt(pc)))
                    .map(pc -> Math.max(pc, bodyOf(function)));
        });
    }

    public Optional<StackFrame> frameAt(long pc) {
        return table.functionAt(pc).map(function -> function.callsAt(pc).get(0).frame());
    }
}
