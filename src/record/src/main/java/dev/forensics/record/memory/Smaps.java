package dev.forensics.record.memory;

import dev.forensics.linux.proc.ProcFiles;
import dev.forensics.linux.sys.RangeSet;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** What only /proc/PID/smaps knows. It walks every page table, so it is read rarely. */
public final class Smaps {
    private static final Pattern RANGE = Pattern.compile("(\\p{XDigit}+)-(\\p{XDigit}+) ");
    /** Write protection by a userfaultfd, and the soft-dirty mark, which keeps no mappings apart. */
    private static final Set<String> TRACKING_FLAGS = Set.of("uw", "sd");

    private record Mapping(long start, long end, Map<String, String> fields) {
        String field(String name) {
            return fields.getOrDefault(name, "");
        }

        Set<String> flags() {
            return new HashSet<>(List.of(field("VmFlags").split(" ", -1)));
        }

        boolean hasNone(String size) {
            return field(size).equals("0 kB");
        }
    }

    private Smaps() {}

    private static List<Mapping> read(int pid) {
        List<Mapping> mappings = new ArrayList<>();
        Map<String, String> fields = new HashMap<>();
        for (String line : ProcFiles.text(pid, "smaps").lines().toList()) {
            Matcher range = RANGE.matcher(line);
            int colon = line.indexOf(':');
            if (range.lookingAt()) {
                fields = new HashMap<>();
                mappings.add(new Mapping(
                        Long.parseUnsignedLong(range.group(1), 16),
                        Long.parseUnsignedLong(range.group(2), 16),
                        fields));
            } else if (colon > 0) {
                fields.put(line.substring(0, colon), line.substring(colon + 1).strip());
            }
        }
        return mappings;
    }

    static RangeSet mappingsWithoutPrivatePages(int pid) {
        RangeSet.Builder empty = new RangeSet.Builder();
        read(pid).stream()
                .filter(mapping -> mapping.start >= 0 && mapping.hasNone("Anonymous") && mapping.hasNone("Swap"))
                .forEach(mapping -> empty.add(mapping.start, mapping.end));
        return empty.build();
    }

    /** The kernel accounts for a private mapping from when it is first made writable. */
    public static boolean hasBeenWritable(int pid, long address) {
        return read(pid).stream()
                .anyMatch(mapping -> mapping.start <= address
                        && address < mapping.end
                        && mapping.flags().contains("ac"));
    }

    /** The mappings that are marked MADV_DONTFORK or MADV_WIPEONFORK, apart from the kernel's own. */
    public static RangeSet withForkAdvice(int pid) {
        RangeSet marked = RangeSet.EMPTY;
        for (Mapping mapping : read(pid)) {
            Set<String> flags = mapping.flags();
            if (!flags.contains("pf") && (flags.contains("dc") || flags.contains("wf"))) {
                marked = marked.union(RangeSet.of(mapping.start, mapping.end));
            }
        }
        return marked;
    }

    /** Whether the mappings in a range agree in their protection key, and in all flags but those of write tracking. */
    static boolean haveSameFlags(int pid, long start, long end) {
        Set<Set<String>> kinds = new HashSet<>();
        for (Mapping mapping : read(pid)) {
            if (mapping.start < end && mapping.end > start) {
                Set<String> kind = mapping.flags();
                kind.removeAll(TRACKING_FLAGS);
                kind.add(mapping.field("ProtectionKey"));
                kinds.add(kind);
            }
        }
        return kinds.size() == 1;
    }
}
