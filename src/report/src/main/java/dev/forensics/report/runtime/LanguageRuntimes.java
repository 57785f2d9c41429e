package dev.forensics.report.runtime;

import dev.forensics.report.language.LanguageRuntime;
import dev.forensics.report.language.cxx.CxxRuntime;
import dev.forensics.report.language.go.GoRuntime;
import dev.forensics.report.language.hotspot.HotSpotRuntime;
import dev.forensics.report.language.python.PythonRuntime;
import dev.forensics.report.language.rust.RustRuntime;
import dev.forensics.report.language.v8.NodeRuntime;
import java.util.List;

/** The languages that reports know. */
public final class LanguageRuntimes {
    /** The first that has an answer has the last word, so a runtime comes before those that it is built on. */
    public static final List<LanguageRuntime> ALL = List.of(
            // With frames of their own.
            new PythonRuntime(),
            new HotSpotRuntime(),
            new NodeRuntime(),

            // With native frames.
            new GoRuntime(),
            new RustRuntime(),
            new CRuntime(),
            new CxxRuntime());

    private LanguageRuntimes() {}
}
