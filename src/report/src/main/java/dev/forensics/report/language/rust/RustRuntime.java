package dev.forensics.report.language.rust;

import dev.forensics.linux.elf.ElfIndex;
import dev.forensics.report.language.LanguageRuntime;
import dev.forensics.report.language.RuntimeReader;
import dev.forensics.report.process.ElfModule;
import dev.forensics.report.process.ProcessView;
import dev.forensics.report.unwind.StackFrame;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.Optional;
import java.util.regex.Pattern;

/** Rust: a file is known by a text of the standard library's, which stripping leaves. */
public final class RustRuntime implements LanguageRuntime {
    static final String LANGUAGE = "rust";

    private static final Pattern SOURCES = Pattern.compile(
            "(/rustc/|/rust/deps/|/usr/src/rustc-|library/(std|core|alloc)/|.*/library/(std|core|alloc|panic_\\w+)/src/).*");
    private static final Pattern FUNCTIONS =
            Pattern.compile("[<&]*(std|core|alloc|__rustc|panic_unwind|panic_abort)::.*|(__)?rust_.*");

    @Override
    public boolean isLibrary(String name) {
        return name.startsWith("libstd-");
    }

    @Override
    public boolean isSource(String path) {
        return path.endsWith(".rs") && SOURCES.matcher(path).matches();
    }

    @Override
    public Optional<RuntimeReader> find(ProcessView view) {
        return view.modules().stream()
                .filter(RustRuntime::mayHoldRust)
                .findFirst()
                .map(RustReader::new);
    }

    /** A program that links the standard library dynamically has only that file's name. */
    static boolean mayHoldRust(ElfModule module) {
        return holds(module, ".dynstr", "\0libstd-") || holds(module, ".rodata", "RUST_BACKTRACE");
    }

    private static boolean holds(ElfModule module, String section, String text) {
        ByteBuffer data = module.section(section).map(ElfIndex.Section::content).orElse(ByteBuffer.allocate(0));
        ByteBuffer wanted =
                ByteBuffer.wrap(text.getBytes(StandardCharsets.US_ASCII)).order(data.order());
        long first = wanted.getLong(0);
        for (int at = 0; at + wanted.limit() <= data.limit(); at++) {
            if (data.getLong(at) == first && data.slice(at, wanted.limit()).equals(wanted)) {
                return true;
            }
        }
        return false;
    }

    @Override
    public StackFrame readable(StackFrame frame) {
        return named(frame);
    }

    /** The name is a bare symbol, or what gdb has made of it. */
    static StackFrame named(StackFrame frame) {
        String function = frame.function();
        String file = frame.file();
        return Optional.ofNullable(function)
                .filter(name -> frame.inLanguage(StackFrame.NATIVE))
                .flatMap(name -> RustNames.demangle(name)
                        .or(() -> RustNames.withoutHashes(name))
                        .or(() -> Optional.of(name).filter(plain -> file != null && file.endsWith(".rs"))))
                .map(name -> frame.named(LANGUAGE, name))
                .orElse(frame);
    }

    static boolean isStandard(StackFrame frame) {
        String file = frame.file();
        return file != null ? SOURCES.matcher(file).matches() : frame.calls(FUNCTIONS.asMatchPredicate());
    }
}
