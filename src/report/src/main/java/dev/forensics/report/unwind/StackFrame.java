package dev.forensics.report.unwind;

import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * One level of a stack.
 *
 * @param module the mapped file, and {@code offset} the address as that file counts it
 * @param isSignalFrame whether the next frame was interrupted by a signal
 */
public record StackFrame(
        String pc,
        @Nullable String function,
        @Nullable String file,
        @Nullable Integer line,
        @Nullable String module,
        @Nullable String offset,
        boolean isSignalFrame) {

    /** Such as {@code expire (server.c:63)}. */
    public String describe() {
        if (isSignalFrame) {
            return "<signal handler called>";
        }
        String place =
                file != null ? baseName(file) + ":" + line : module != null ? baseName(module) + "+" + offset : pc;
        return Objects.requireNonNullElse(function, "??") + " (" + place + ")";
    }

    /** The last part of the module's path. */
    public Optional<String> moduleName() {
        return Optional.ofNullable(module).map(StackFrame::baseName);
    }

    /** Whether it is an entry of a procedure linkage table. */
    public boolean inLinkageStub() {
        return calls(name -> name.endsWith("@plt"));
    }

    public boolean calls(Predicate<String> functions) {
        return function != null && functions.test(function);
    }

    public static boolean anyCalls(List<StackFrame> stack, Predicate<String> functions) {
        return stack.stream().anyMatch(frame -> frame.calls(functions));
    }

    private static String baseName(String path) {
        return path.substring(path.lastIndexOf('/') + 1);
    }
}
