package dev.forensics.report.trail;

import dev.forensics.report.unwind.StackFrame;
import java.util.List;
import java.util.regex.Pattern;

/** How glibc's allocator and jemalloc show in a stack. */
public final class Allocators {
    /** Each takes the block as its first argument. */
    public static final List<String> RELEASES =
            List.of("free", "sdallocx", "dallocx", "je_free", "je_sdallocx", "_ZdlPv", "_ZdlPvm", "_ZdaPv", "_ZdaPvm");

    public static final List<String> RESIZES = List.of("realloc", "rallocx", "je_realloc");
    public static final Pattern RELEASING = Pattern.compile("(__GI_)?(__libc_|_int_|je_)?(c?free|realloc)");

    private static final Pattern FUNCTIONS = Pattern.compile(
            "(__GI_)?(__libc_|_int_|_mid_|je_)?(c?free|malloc|calloc|realloc|memalign|aligned_alloc|s?[dmr]allocx)|operator (new|delete).*");

    private Allocators() {}

    /** Whether the innermost frames are the allocator's. Those of a C library that is linked in have no lines. */
    public static boolean isIn(List<StackFrame> stack) {
        for (StackFrame frame : stack) {
            if (StackFrame.anyCalls(List.of(frame), FUNCTIONS)
                    || (frame.module() != null && frame.module().contains("/libjemalloc."))) {
                return true;
            } else if (frame.isSignalFrame() || (!frame.inRuntime() && frame.line() != null)) {
                return false;
            }
        }
        return false;
    }
}
