package dev.forensics.report.scene;

import dev.forensics.linux.glibc.GlibcFunction;
import dev.forensics.report.unwind.StackFrame;
import java.util.List;
import java.util.regex.Pattern;

/** The entries of the allocators that reports know, and how they show in a stack. None's layout is needed. */
public final class Allocators {
    /** Each takes the block as its first argument. */
    public static final List<String> RELEASES =
            List.of("free", "sdallocx", "dallocx", "je_free", "je_sdallocx", "_ZdlPv", "_ZdlPvm", "_ZdaPv", "_ZdaPvm");

    public static final List<String> RESIZES = List.of("realloc", "rallocx", "je_realloc");

    private static final Pattern RELEASING = Pattern.compile("(je_)?(c?free|realloc)");
    private static final Pattern FUNCTIONS = Pattern.compile(
            "(je_)?(c?free|malloc|calloc|realloc|memalign|aligned_alloc|s?[dmr]allocx)|operator (new|delete).*");
    private static final Pattern LIBRARY = Pattern.compile("libjemalloc[.-].*");

    private Allocators() {}

    public static boolean isReleasing(String function) {
        return RELEASING.matcher(GlibcFunction.publicAllocatorName(function)).matches();
    }

    static boolean isLibrary(String name) {
        return LIBRARY.matcher(name).matches();
    }

    static boolean owns(StackFrame frame) {
        return frame.calls(function -> FUNCTIONS
                        .matcher(GlibcFunction.publicAllocatorName(function))
                        .matches())
                || (frame.module() != null && frame.module().contains("/libjemalloc."));
    }
}
