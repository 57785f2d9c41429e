package dev.forensics.report.unwind;

import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.regex.Pattern;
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
    public static final Pattern STUB = Pattern.compile(".*@plt");
    private static final Pattern RUNTIME =
            Pattern.compile("(ld-linux|ld-musl|lib(c|m|pthread|stdc\\+\\+|c\\+\\+|c\\+\\+abi|gcc_s|jemalloc)[.-]).*");

    /** Such as {@code expire (server.c:63)}. */
    public String describe() {
        if (isSignalFrame) {
            return "<signal handler called>";
        }
        String place =
                file != null ? baseName(file) + ":" + line : module != null ? baseName(module) + "+" + offset : pc;
        return Objects.requireNonNullElse(function, "??") + " (" + place + ")";
    }

    /** Whether it belongs to the C or C++ runtime or the allocator, which only do what the program asks for. */
    public boolean inRuntime() {
        return inRuntimeLibrary() || (file != null && file.startsWith("/usr/include/"));
    }

    public boolean inRuntimeLibrary() {
        return module == null || RUNTIME.matcher(baseName(module)).matches();
    }

    /** The innermost frame of the program's own code. Frames without lines give way to their file's frames with lines. */
    public static Optional<StackFrame> ofProgram(List<StackFrame> stack) {
        List<StackFrame> own =
                stack.stream().filter(frame -> !frame.inRuntime()).toList();
        return own.stream()
                .filter(frame -> frame.line != null && Objects.equals(frame.module, own.get(0).module))
                .findFirst()
                .or(() -> own.stream().findFirst());
    }

    public static boolean anyCalls(List<StackFrame> stack, Pattern functions) {
        return stack.stream()
                .anyMatch(frame -> frame.function != null
                        && functions.matcher(frame.function).matches());
    }

    private static String baseName(String path) {
        return path.substring(path.lastIndexOf('/') + 1);
    }
}
