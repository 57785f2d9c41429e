package dev.forensics.report.sampling;

import dev.forensics.report.unwind.StackFrame;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The stacks that have the largest shares of something. The names are those of the report's JSON.
 *
 * @param summary what was sampled, and over which time
 * @param bytes by how much the memory grew, if that is what was sampled
 */
public record SampledStacks(
        String summary, int samples, @Nullable Long bytes, List<Share> stacks) {
    /** {@code tid} is that of the thread in most of its samples. {@code share} is from 0 to 1. */
    public record Share(int tid, double share, @Nullable Long bytes, List<StackFrame> stack) {}
}
