package dev.forensics.trace.syscall;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;

/** Reads text such as {@code "read(fd, out buffer, size count)"}. A type that stands alone is also the name. */
final class CallSignature {
    private static final Map<String, ArgumentType> TYPES = new HashMap<>();

    static {
        for (ArgumentType type : ArgumentType.values()) {
            TYPES.put(type.name().toLowerCase(Locale.ROOT), type);
        }
    }

    private CallSignature() {}

    static String name(String signature) {
        return hasArgumentList(signature) ? signature.substring(0, signature.indexOf('(')) : signature;
    }

    static boolean hasArgumentList(String signature) {
        return signature.indexOf('(') >= 0;
    }

    static List<Argument> arguments(String signature) {
        List<Argument> arguments = new ArrayList<>();
        int close = signature.length() - 1;
        int start = signature.indexOf('(') + 1;
        while (start < close) {
            int comma = signature.indexOf(',', start);
            int end = comma < 0 ? close : comma;
            arguments.add(argument(signature.substring(start, end)));
            start = end + ", ".length();
        }
        return arguments;
    }

    private static Argument argument(String text) {
        int space = text.indexOf(' ');
        ArgumentType type = TYPES.get(space < 0 ? text : text.substring(0, space));
        if (type == null) {
            throw new IllegalArgumentException("unknown argument type in \"" + text + "\"");
        }
        return new Argument(type, text.substring(space + 1));
    }
}
