package dev.forensics.report.language.rust;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Symbols as Rust's own backtraces print them, without hashes. */
final class RustNames {
    private static final Pattern LEGACY = Pattern.compile("_ZN(\\d.*)17h\\p{XDigit}{16}E(\\..*)?");
    private static final Pattern HASH = Pattern.compile("::h\\p{XDigit}{16}(\\..*)?$|(?<=\\w)\\[\\p{XDigit}{12,16}]");
    private static final Pattern LENGTH = Pattern.compile("\\d{1,5}");
    private static final Pattern ESCAPE = Pattern.compile("\\$([A-Z]{1,2}|u\\p{XDigit}{1,5})\\$|\\.\\.");
    private static final Map<String, String> PUNCTUATION =
            Map.of("SP", "@", "BP", "*", "RF", "&", "LT", "<", "GT", ">", "LP", "(", "RP", ")", "C", ",");

    private RustNames() {}

    /** Empty for a symbol that is not Rust's. */
    static Optional<String> demangle(String symbol) {
        if (symbol.startsWith("_R")) {
            return V0Symbol.demangle(symbol.substring(2));
        }
        Matcher legacy = LEGACY.matcher(symbol);
        return legacy.matches() ? legacyPath(legacy.group(1)) : Optional.empty();
    }

    private static Optional<String> legacyPath(String parts) {
        List<String> path = new ArrayList<>();
        Matcher length = LENGTH.matcher(parts);
        for (int at = 0; at < parts.length(); ) {
            if (!length.region(at, parts.length()).lookingAt()) {
                return Optional.empty();
            }
            at = length.end() + Integer.parseInt(length.group());
            if (at > parts.length()) {
                return Optional.empty();
            }
            path.add(parts.substring(length.end(), at));
        }
        return Optional.of(unescape(String.join("::", path)));
    }

    /** For a name that gdb has made of a symbol. Empty if it has none of Rust's hashes. */
    static Optional<String> withoutHashes(String name) {
        Matcher hash = HASH.matcher(name);
        return hash.find() ? Optional.of(unescape(hash.replaceAll(""))) : Optional.empty();
    }

    private static String unescape(String path) {
        return ESCAPE.matcher(path.replaceAll("(^|::)_\\$", "$1\\$"))
                .replaceAll(escape -> Matcher.quoteReplacement(unescape(escape.group(1), escape.group())));
    }

    private static String unescape(@Nullable String code, String whole) {
        if (code == null) {
            return "::";
        }
        return code.startsWith("u")
                ? Character.toString(Integer.parseInt(code.substring(1), 16))
                : PUNCTUATION.getOrDefault(code, whole);
    }
}
