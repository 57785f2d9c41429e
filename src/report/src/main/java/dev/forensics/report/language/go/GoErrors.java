package dev.forensics.report.language.go;

import dev.forensics.report.language.Failure;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * The message and the causes of a panic's value. Its {@code Error} method cannot be called, so the runtime's errors and
 * the standard library's common ones are known here, and any other is shown with its fields.
 */
final class GoErrors {
    /** The type of a panic with a string. */
    static final String PLAIN = "panic";

    private static final String RUNTIME_ERROR = "runtime error: ";
    private static final Pattern FIELD = Pattern.compile("\\{(\\w+)}");
    private static final int DEEPEST = 4;

    /** Each name in braces is a field. */
    private static final Map<String, String> MESSAGES = Map.ofEntries(
            Map.entry("*errors.errorString", "{s}"),
            Map.entry("*fmt.wrapError", "{msg}"),
            Map.entry("*fmt.wrapErrors", "{msg}"),
            Map.entry("*fs.PathError", "{Op} {Path}: {Err}"),
            Map.entry("*os.SyscallError", "{Syscall}: {Err}"),
            Map.entry("*os.LinkError", "{Op} {Old} {New}: {Err}"),
            Map.entry("*url.Error", "{Op} \"{URL}\": {Err}"),
            Map.entry("*strconv.NumError", "strconv.{Func}: parsing \"{Num}\": {Err}"),
            Map.entry("*json.SyntaxError", "{msg}"),
            Map.entry("context.deadlineExceededError", "context deadline exceeded"),
            Map.entry("*runtime.PanicNilError", "panic called with nil argument"),
            Map.entry("runtime.errorAddressString", RUNTIME_ERROR + "{msg}"));

    /** By the error's code. What follows the bar is left out for a negative number. */
    private static final List<String> BOUNDS = List.of(
            "index out of range [%1$s]| with length %2$s",
            "slice bounds out of range [:%1$s]| with length %2$s",
            "slice bounds out of range [:%1$s]| with capacity %2$s",
            "slice bounds out of range [%1$s:%2$s]|",
            "slice bounds out of range [::%1$s]| with length %2$s",
            "slice bounds out of range [::%1$s]| with capacity %2$s",
            "slice bounds out of range [:%1$s:%2$s]|",
            "slice bounds out of range [%1$s:%2$s:]|",
            "cannot convert slice with length %2$s to array or pointer to array with length %1$s|");

    private GoErrors() {}

    /** Without a stack. */
    static Failure failureOf(GoValue value) {
        List<Failure> causes = new ArrayList<>();
        addCauses(value, causes);
        return describe(value, causes);
    }

    private static Failure describe(GoValue value, List<Failure> causes) {
        String type = value.type().name();
        return new Failure(
                GoRuntime.LANGUAGE, type.equals("string") ? PLAIN : type, message(value, 0), causes, List.of());
    }

    private static void addCauses(GoValue value, List<Failure> causes) {
        for (GoValue cause : wrappedBy(value)) {
            if (causes.size() < Failure.MOST_CAUSES) {
                causes.add(describe(cause, List.of()));
                addCauses(cause, causes);
            }
        }
    }

    /** What {@code Unwrap} returns is, by custom, the fields of type error. */
    private static List<GoValue> wrappedBy(GoValue value) {
        return value.target().orElse(value).fields().stream()
                .flatMap(field -> field.type().name().equals("[]error") ? field.elements().stream() : Stream.of(field))
                .filter(field -> field.type().name().equals("error"))
                .flatMap(field -> field.target().stream())
                .toList();
    }

    private static String message(GoValue value, int depth) {
        String type = value.type().name();
        String pattern = MESSAGES.get(type);
        Optional<String> known = depth > DEEPEST
                ? Optional.empty()
                : switch (type) {
                    case "runtime.errorString" -> value.string().map(text -> RUNTIME_ERROR + text);
                    case "runtime.boundsError" -> bounds(value);
                    case "*runtime.TypeAssertionError" -> assertion(value);
                    case "syscall.Errno" -> value.number().map(number -> "errno " + number);
                    case "*errors.joinError" ->
                        Optional.of(wrappedBy(value).stream()
                                .limit(Failure.MOST_CAUSES)
                                .map(part -> message(part, depth + 2))
                                .collect(Collectors.joining("\n")));
                    default -> pattern == null ? value.string() : Optional.of(fill(pattern, value, depth));
                };
        return known.orElseGet(() -> GoPrinter.print(value));
    }

    private static String fill(String pattern, GoValue value, int depth) {
        return FIELD.matcher(pattern)
                .replaceAll(name -> Matcher.quoteReplacement(value.field(name.group(1))
                        .map(field -> message(field.target().orElse(field), depth + 1))
                        .orElse("?")));
    }

    private static Optional<String> bounds(GoValue error) {
        long code = numberOf(error, "code");
        long bad = numberOf(error, "x");
        if (code < 0 || code >= BOUNDS.size()) {
            return Optional.empty();
        }
        String pattern = BOUNDS.get((int) code);
        // A negative number is wrong whatever the other one is.
        return Optional.of(RUNTIME_ERROR
                + (bad < 0 && numberOf(error, "signed") != 0
                        ? pattern.substring(0, pattern.indexOf('|')).formatted(bad, "")
                        : pattern.replace("|", "").formatted(Long.toUnsignedString(bad), numberOf(error, "y"))));
    }

    private static long numberOf(GoValue error, String field) {
        return error.field(field).flatMap(GoValue::number).orElse(-1L);
    }

    private static Optional<String> assertion(GoValue error) {
        String held = typeName(error, "concrete").orElse("nil");
        String method = error.field("missingMethod").flatMap(GoValue::string).orElse("");
        return typeName(error, "asserted")
                .map(wanted -> "interface conversion: "
                        + (method.isEmpty()
                                ? typeName(error, "_interface").orElse("interface") + " is " + held + ", not " + wanted
                                : held + " is not " + wanted + ": missing method " + method));
    }

    private static Optional<String> typeName(GoValue error, String field) {
        return ReflectedType.at(error.table(), error.view(), numberOf(error, field))
                .map(GoType::name);
    }
}
