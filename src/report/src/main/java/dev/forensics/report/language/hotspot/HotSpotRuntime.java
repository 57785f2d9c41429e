package dev.forensics.report.language.hotspot;

import dev.forensics.report.language.LanguageRuntime;
import dev.forensics.report.language.RuntimeReader;
import dev.forensics.report.language.UnknownRuntime;
import dev.forensics.report.process.ElfModule;
import dev.forensics.report.process.ProcessView;
import java.nio.charset.StandardCharsets;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Finds libjvm, and checks its version. */
public final class HotSpotRuntime implements LanguageRuntime {
    static final String KNOWN = "HotSpot 17 and 21";

    private static final Set<String> VERSIONS = Set.of("17", "21");
    private static final Set<String> LIBRARIES = Set.of("libjvm.so", "libjava.so", "libjli.so");

    /** The text for {@code -Xinternalversion}, which is there before the JVM has started. */
    private static final Pattern RELEASE = Pattern.compile("\\) for linux-amd64 JRE \\(((\\d{1,3})[\\w.+~-]{0,80})\\)");

    @Override
    public boolean isLibrary(String name) {
        return LIBRARIES.contains(name);
    }

    @Override
    public Optional<RuntimeReader> find(ProcessView view) {
        return view.modules().stream()
                .filter(module -> module.name().equals("libjvm.so") && VmStructs.areIn(module))
                .findFirst()
                .map(module -> new HotSpotReader(module, versionOf(module)));
    }

    private static int versionOf(ElfModule module) {
        Matcher release = RELEASE.matcher(module.section(".rodata")
                .map(section -> StandardCharsets.ISO_8859_1
                        .decode(section.content().duplicate())
                        .toString())
                .orElse(""));
        if (!release.find()) {
            throw new UnknownRuntime("A HotSpot that does not name its version", KNOWN);
        } else if (!VERSIONS.contains(release.group(2))) {
            throw new UnknownRuntime("HotSpot " + release.group(1), KNOWN);
        }
        return Integer.parseInt(release.group(2));
    }
}
