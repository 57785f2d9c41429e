package dev.forensics.tests.language.node;

import dev.forensics.tests.language.LanguageSetup;
import java.nio.file.Path;
import java.util.List;

/** The builds of Node that the tests run. */
final class Nodes {
    static final Path SOURCES = LanguageSetup.SOURCES.resolve("node");

    /** In the short form, what is optimised when must not depend on how quick another thread is. */
    static final String COMPILATION =
            LanguageSetup.IS_FULL ? "--concurrent-recompilation" : "--no-concurrent-recompilation";

    private Nodes() {}

    /** {@code -Dforensics.node=PATH} names one in their place. */
    static List<String> all() {
        String chosen = System.getProperty("forensics.node");
        return chosen != null
                ? List.of(chosen)
                : LanguageSetup.runtimes("node", "nodejs=18", "nodejs=20", "nodejs=22", "nodejs=24");
    }
}
