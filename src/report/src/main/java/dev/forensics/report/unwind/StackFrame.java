package dev.forensics.report.unwind;

import dev.forensics.debug.events.Quoting;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * One level of a stack.
 *
 * @param pc absent for a frame that has no machine code of its own
 * @param module the mapped file, and {@code offset} the address as that file counts it
 * @param isSignalFrame whether the next frame was interrupted by a signal
 * @param language native, python, java, go, javascript or rust
 * @param locals the arguments and then the other variables, if they were asked for and can be read
 * @param unreadable why this stands for one or more frames that cannot be read
 */
public record StackFrame(
        @Nullable String pc,
        @Nullable String function,
        @Nullable String file,
        @Nullable Integer line,
        @Nullable String module,
        @Nullable String offset,
        boolean isSignalFrame,
        String language,
        @Nullable List<Local> locals,
        @Nullable String unreadable) {
    public static final String NATIVE = "native";

    public static final int MOST_LOCALS = 64;

    /** A variable, with its value as its language would write it. */
    public record Local(String name, String value) {
        public Local {
            name = ProgramText.name(name);
            value = ProgramText.value(value);
        }
    }

    public StackFrame {
        function = function == null ? null : ProgramText.name(function);
        file = file == null ? null : ProgramText.name(file);
        locals = locals == null ? null : locals.stream().limit(MOST_LOCALS).toList();
    }

    /** A native frame. */
    public StackFrame(
            String pc,
            @Nullable String function,
            @Nullable String file,
            @Nullable Integer line,
            @Nullable String module,
            @Nullable String offset,
            boolean isSignalFrame) {
        this(pc, function, file, line, module, offset, isSignalFrame, NATIVE, null, null);
    }

    /** A line below 1 is not known. */
    public static StackFrame of(String language, String function, @Nullable String file, int line) {
        return new StackFrame(null, function, file, line < 1 ? null : line, null, null, false, language, null, null);
    }

    /** The mark for frames that cannot be read. The reason is a few words, such as "the frame is being built". */
    public static StackFrame unreadable(String language, String why) {
        return new StackFrame(null, null, null, null, null, null, false, language, null, why);
    }

    public StackFrame withPc(long address) {
        return new StackFrame(
                Quoting.hex(address),
                function,
                file,
                line,
                module,
                offset,
                isSignalFrame,
                language,
                locals,
                unreadable);
    }

    public StackFrame withLocals(@Nullable List<Local> values) {
        return new StackFrame(pc, function, file, line, module, offset, isSignalFrame, language, values, unreadable);
    }

    public StackFrame named(String inLanguage, @Nullable String name) {
        return new StackFrame(pc, name, file, line, module, offset, isSignalFrame, inLanguage, locals, unreadable);
    }

    public boolean inLanguage(String name) {
        return language.equals(name);
    }

    /** Such as {@code expire (server.c:63)}. */
    public String describe() {
        if (isSignalFrame) {
            return "<signal handler called>";
        } else if (unreadable != null) {
            return "<unreadable: " + unreadable + ">";
        }
        String place = file != null
                ? baseName(file) + (line == null ? "" : ":" + line)
                : module != null ? baseName(module) + "+" + offset : pc;
        return Objects.requireNonNullElse(function, "??") + (place == null ? "" : " (" + place + ")");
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
