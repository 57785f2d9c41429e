package dev.forensics.record.memory;

import dev.forensics.linux.proc.ProcFiles;
import dev.forensics.linux.sys.RangeSet;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** What only /proc/PID/smaps knows. It walks every page table, so it is read rarely. */
public final class Smaps {
    private static final Pattern RANGE = Pattern.compile("(\\p{XDigit}+)-(\\p{XDigit}+) ");

    private Smaps() {}

    static RangeSet mappingsWithoutPrivatePages(int pid) {
        RangeSet.Builder empty = new RangeSet.Builder();
        long start = 0;
        long end = 0;
        boolean hasPages = false;
        for (String line : ProcFiles.text(pid, "smaps").lines().toList()) {
            String first = line.substring(0, Math.max(0, line.indexOf(' ')));
            if (!first.endsWith(":") && first.contains("-")) {
                start = Long.parseUnsignedLong(first, 0, first.indexOf('-'), 16);
                end = Long.parseUnsignedLong(first, first.indexOf('-') + 1, first.length(), 16);
                hasPages = false;
            } else if (first.equals("Anonymous:") || first.equals("Swap:")) {
                hasPages |= !line.endsWith(" 0 kB");
            } else if (first.equals("VmFlags:") && !hasPages && start >= 0) {
                empty.add(start, end);
            }
        }
        return empty.build();
    }

    /** The kernel accounts for a private mapping from when it is first made writable. */
    public static boolean hasBeenWritable(int pid, long address) {
        boolean isInside = false;
        for (String line : ProcFiles.text(pid, "smaps").lines().toList()) {
            Matcher range = RANGE.matcher(line);
            if (range.lookingAt()) {
                isInside = Long.parseUnsignedLong(range.group(1), 16) <= address
                        && address < Long.parseUnsignedLong(range.group(2), 16);
            } else if (isInside && line.startsWith("VmFlags:")) {
                return line.contains(" ac");
            }
        }
        return false;
    }

    /** Whether any mapping is marked MADV_DONTFORK or MADV_WIPEONFORK, apart from the kernel's own. */
    public static boolean hasForkAdvice(int pid) {
        return ProcFiles.text(pid, "smaps")
                .lines()
                .anyMatch(line -> line.startsWith("VmFlags:")
                        && !line.contains(" pf")
                        && (line.contains(" dc") || line.contains(" wf")));
    }
}
