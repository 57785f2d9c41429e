package dev.forensics.report.runtime;

import java.util.List;

/** The languages that reports know. */
public final class LanguageRuntimes {
    /** The first that explains an abort has the last word. */
    public static final List<LanguageRuntime> ALL = List.of(new CRuntime(), new CxxRuntime());

    private LanguageRuntimes() {}
}
