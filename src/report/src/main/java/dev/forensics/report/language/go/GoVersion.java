package dev.forensics.report.language.go;

import dev.forensics.report.language.UnknownRuntime;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * The layouts that a binary does not describe itself.
 *
 * @param firstMinor the 1.x from which they hold
 * @param typesAt in the module's record: the start of the types, their end, and two words later the functions' data
 * @param typeLinksAt in the module's record
 * @param functionBytes of a function's record, which ends with its kind, flags, a gap and its count of data
 * @param hasDeferSlots whether a frame's deferred closures are one array, rather than each in its own place
 */
record GoVersion(
        int firstMinor, int typesAt, int typeLinksAt, int functionBytes, InlinedCall inlined, boolean hasDeferSlots) {

    /** The record of an inlined call. */
    record InlinedCall(int bytes, int kindAt, int nameAt, int callAt) {}

    private static final Pattern RELEASE = Pattern.compile("go1\\.(\\d{1,3})(\\D.*)?");
    private static final int LAST_MINOR = 26;
    private static final InlinedCall SINCE_1_20 = new InlinedCall(16, 0, 4, 8);
    private static final List<GoVersion> KNOWN = List.of(
            new GoVersion(19, 280, 336, 40, new InlinedCall(20, 2, 12, 16), false),
            new GoVersion(20, 296, 352, 44, SINCE_1_20, false),
            new GoVersion(22, 296, 352, 44, SINCE_1_20, true),
            new GoVersion(26, 296, 360, 44, SINCE_1_20, true));

    /** For a name such as {@code go1.19.8}. */
    static GoVersion named(String name) {
        Matcher release = RELEASE.matcher(name);
        int minor = release.matches() ? Integer.parseInt(release.group(1)) : 0;
        return KNOWN.stream()
                .filter(version -> version.firstMinor <= minor && minor <= LAST_MINOR)
                .reduce((earlier, later) -> later)
                .orElseThrow(() -> refusal(name));
    }

    static UnknownRuntime refusal(String name) {
        return new UnknownRuntime(
                "Go " + name.replaceFirst("^go", ""), "1." + KNOWN.get(0).firstMinor + " to 1." + LAST_MINOR);
    }
}
