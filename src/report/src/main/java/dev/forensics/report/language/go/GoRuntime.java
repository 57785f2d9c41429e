package dev.forensics.report.language.go;

import dev.forensics.linux.elf.ElfIndex;
import dev.forensics.linux.elf.GoModule;
import dev.forensics.report.language.LanguageRuntime;
import dev.forensics.report.language.RuntimeReader;
import dev.forensics.report.process.ElfModule;
import dev.forensics.report.process.ProcessView;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.Optional;

/**
 * Go: a binary is known by its build information.
 *
 * <pre>
 * | magic:14 | 1 | flags:1 | up to 1.17, the address of the version:8 | 8 | later, its length:1 and its text
 * </pre>
 */
public final class GoRuntime implements LanguageRuntime {
    static final String LANGUAGE = "go";

    private static final int FLAGS = 15;
    private static final int HAS_TEXT = 2;
    private static final int TEXT_LENGTH = 32;
    private static final int LONGEST_VERSION = 127;

    @Override
    public boolean isLibrary(String name) {
        return false;
    }

    @Override
    public Optional<RuntimeReader> find(ProcessView view) {
        for (ElfModule module : view.modules()) {
            Optional<ElfIndex.Section> information = module.section(".go.buildinfo")
                    .filter(section -> section.content().limit() >= TEXT_LENGTH);
            if (information.isPresent()) {
                String name =
                        versionIn(information.get().content(), module, view).replaceAll("[^ -~]", "?");
                GoVersion version = GoVersion.named(name);
                GoModule record = GoModule.of(module.image())
                        .orElseThrow(() -> GoVersion.refusal(name + " without its table of functions"));
                return Optional.of(new GoReader(new GoProgram(new GoTable(module, record, version), name)));
            }
        }
        return Optional.empty();
    }

    private static String versionIn(ByteBuffer information, ElfModule module, ProcessView view) {
        if ((information.get(FLAGS) & HAS_TEXT) == 0 || information.limit() == TEXT_LENGTH) {
            long string = information.getLong(FLAGS + 1) + module.bias();
            return view.readText(view.readLong(string), (int) Math.min(view.readLong(string + 8), LONGEST_VERSION));
        }
        int length = Math.min(information.get(TEXT_LENGTH) & LONGEST_VERSION, information.limit() - TEXT_LENGTH - 1);
        return StandardCharsets.US_ASCII
                .decode(information.slice(TEXT_LENGTH + 1, length))
                .toString();
    }
}
