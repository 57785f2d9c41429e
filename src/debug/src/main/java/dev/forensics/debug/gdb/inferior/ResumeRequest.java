package dev.forensics.debug.gdb.inferior;

import dev.forensics.debug.travel.Direction;
import org.jspecify.annotations.Nullable;

/**
 * How a debugger wants to go on.
 *
 * @param isAlone whether only this thread may be reported. The others still run, as they did in the recording.
 * @param step null to run until something stops it
 */
public record ResumeRequest(
        Direction direction,
        int tid,
        boolean isAlone,
        @Nullable Range step) {
    /** A step is repeated while the thread stays between these addresses. */
    public record Range(long start, long end) {
        public static final Range ONE_INSTRUCTION = new Range(0, 0);

        boolean contains(long pc) {
            return pc >= start && pc < end;
        }
    }
}
