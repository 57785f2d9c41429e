package dev.forensics.report.language.python;

import dev.forensics.report.language.LanguageRuntime;
import dev.forensics.report.language.RuntimeReader;
import dev.forensics.report.language.UnknownRuntime;
import dev.forensics.report.process.ElfModule;
import dev.forensics.report.process.ProcessView;
import java.nio.ByteBuffer;
import java.util.Optional;
import java.util.function.LongUnaryOperator;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Finds CPython in its executable or its library, and tells which version it is. */
public final class PythonRuntime implements LanguageRuntime {
    static final String LANGUAGE = "python";

    private static final String KNOWN = "the releases of 3.11 to 3.13 with a GIL";
    private static final Pattern FILE = Pattern.compile("(?:lib)?python([\\d.]*\\d)?[a-z]?(\\.so.*)?");
    private static final int FINAL_RELEASE = 0xf;
    private static final long OFFSETS_COOKIE = 0x7970677562656478L;
    private static final int OFFSETS_AT_FREE_THREADED = 16;

    @Override
    public boolean isLibrary(String name) {
        return FILE.matcher(name).matches();
    }

    @Override
    public Optional<RuntimeReader> find(ProcessView view) {
        return view.modules().stream()
                .filter(module ->
                        isLibrary(module.name()) || module.section(".PyRuntime").isPresent())
                .filter(module -> module.address("Py_GetVersion").isPresent())
                .findFirst()
                .map(PythonRuntime::readerOf);
    }

    private static RuntimeReader readerOf(ElfModule module) {
        long version = (int) initialWord(module, "Py_Version", 0);
        if (version == 0) {
            Matcher name = FILE.matcher(module.name());
            throw new UnknownRuntime(
                    "CPython " + (name.matches() && name.group(1) != null ? name.group(1) : "before 3.11"), KNOWN);
        }
        int minor = (int) (version >> 16) & 0xff;
        String name = "CPython " + (version >> 24) + "." + minor + "." + ((version >> 8) & 0xff);
        if (((version >> 4) & 0xf) != FINAL_RELEASE) {
            throw new UnknownRuntime("A preview of " + name, KNOWN);
        } else if (version >> 24 != 3 || minor < PythonLayout.OLDEST || minor > PythonLayout.NEWEST) {
            throw new UnknownRuntime(name, KNOWN);
        }
        LongUnaryOperator exported = offset -> initialWord(module, "_PyRuntime", offset);
        if (PythonLayout.exportsOffsets(minor) && exported.applyAsLong(OFFSETS_AT_FREE_THREADED) != 0) {
            throw new UnknownRuntime("The free-threaded " + name, KNOWN);
        } else if ((PythonLayout.exportsOffsets(minor) && exported.applyAsLong(0) != OFFSETS_COOKIE)
                || initialWord(module, "PyBaseObject_Type", PythonHeap.TYPE_AT_SIZE) != PythonHeap.HEADER_BYTES) {
            throw new UnknownRuntime("This special build of " + name, KNOWN);
        }
        return new PythonReader(module, new PythonLayout(minor, exported));
    }

    /** From the file, since the loader may not have mapped its data yet. Zero if it is not there. */
    private static long initialWord(ElfModule module, String variable, long offset) {
        ByteBuffer file = module.image().bytes();
        long at = module.address(variable)
                .map(address -> module.image()
                        .fileOffsetOf(address - module.bias() + offset)
                        .orElse(-1))
                .orElse(-1L);
        return at >= 0 && at <= file.limit() - Long.BYTES ? file.getLong((int) at) : 0;
    }
}
