package dev.forensics.bench;

import static dev.forensics.bench.Workspace.words;

import java.io.IOException;
import java.util.List;

/** The other tools that a workload runs under: strace, and rr where that is installed and starts. */
final class Baselines {
    static final String COLUMNS = "under strace -f | under rr";

    /** One run under a wrapper, as a ratio to the native one. */
    interface Run {
        double under(List<String> wrapper) throws IOException, InterruptedException;
    }

    private Baselines() {}

    static String cells(Workspace workspace, Run run) throws IOException, InterruptedException {
        if (!workspace.options.hasBaselines()) {
            return "- | -";
        }
        boolean hasRr = workspace
                .shell("if rr record -o rr-trial true >/dev/null 2>&1; then echo yes; fi")
                .startsWith("yes");
        return String.format("%.2f | ", run.under(words("strace -f -o /dev/null")))
                + (hasRr ? String.format("%.2f", run.under(words("rr record -o rr-trace"))) : "-");
    }
}
