package dev.forensics.report.process;

import dev.forensics.debug.travel.ProgramState;
import dev.forensics.linux.elf.ElfImage;
import dev.forensics.report.unwind.Symbolizer;
import dev.forensics.trace.checkpoint.Mapping;
import java.nio.ByteBuffer;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;

/** Makes the views of one process, and keeps what does not change from one moment to the next. */
public final class ProcessViews {
    private static final int LARGEST_VDSO = 1 << 16;

    private record Placement(long file, long bias) {}

    private final Symbolizer symbols;
    private final Map<Placement, ElfModule> modules = new HashMap<>();
    private final Map<Mapping, Optional<ElfModule>> byCode = new HashMap<>();

    public ProcessViews(Symbolizer symbols) {
        this.symbols = symbols;
    }

    /** It holds until the process moves. */
    public ProcessView of(ProgramState state) {
        return new ProcessView(state, this);
    }

    Symbolizer symbols() {
        return symbols;
    }

    Optional<ElfModule> moduleOf(Mapping code, ProgramState state) {
        if (!code.isExecutable() || (code.kind() != Mapping.Kind.FILE && code.kind() != Mapping.Kind.VDSO)) {
            return Optional.empty();
        }
        return byCode.computeIfAbsent(code, unused -> imageOf(code, state).flatMap(image -> place(image, code)));
    }

    private Optional<ElfImage> imageOf(Mapping code, ProgramState state) {
        return code.kind() == Mapping.Kind.FILE
                ? symbols.image(code.backing())
                : ElfImage.parse(
                        ByteBuffer.wrap(state.read(code.start(), (int) Math.min(code.length(), LARGEST_VDSO))));
    }

    private Optional<ElfModule> place(ElfImage image, Mapping code) {
        return image.segments().stream()
                .filter(segment -> segment.executable()
                        && segment.fileOffset() < code.offset() + code.length()
                        && code.offset() < segment.fileEnd())
                .findFirst()
                .map(segment -> code.start() - code.offset() + segment.fileOffset() - segment.address())
                .map(bias -> modules.computeIfAbsent(
                        new Placement(code.backing(), bias), unused -> new ElfModule(code.name(), image, bias)));
    }
}
