package dev.forensics.debug.travel;

import dev.forensics.agent.Abi;
import dev.forensics.replay.process.ReplayProcess;
import dev.forensics.replay.stream.IncidentStreams;
import dev.forensics.trace.checkpoint.Mapping;
import dev.forensics.trace.checkpoint.ThreadImage;
import dev.forensics.x86.code.Patch;
import java.util.Collection;
import java.util.List;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;

/** A process in the middle of a replay that no {@link Timeline} drives. It holds until the process runs on. */
public final class RunningProgram implements ProgramState {
    private final IncidentStreams recording;
    private final ReplayProcess process;
    private @Nullable OriginalCode code;

    public RunningProgram(IncidentStreams recording, ReplayProcess process) {
        this.recording = recording;
        this.process = process;
    }

    private OriginalCode code() {
        if (code == null) {
            List<Long> areas = process.space().mappings().stream()
                    .filter(mapping -> mapping.kind() == Mapping.Kind.ANONYMOUS
                            && mapping.isExecutable()
                            && !mapping.isWritable()
                            && mapping.length() % Abi.TRAMPOLINE_AREA_BYTES == 0)
                    .flatMap(mapping -> LongStream.iterate(
                                    mapping.start(), mapping::contains, area -> area + Abi.TRAMPOLINE_AREA_BYTES)
                            .limit(Abi.MAX_TRAMPOLINE_AREAS)
                            .boxed())
                    .toList();
            code = new OriginalCode(process, recording.file(), areas);
        }
        return code;
    }

    /** The one that has the turn is shown where its present run began. */
    @Override
    public List<ThreadImage> threads() {
        return process.threads().stream().map(process::imageOf).toList();
    }

    @Override
    public byte[] read(long address, int length) {
        return code().read(address, length);
    }

    @Override
    public List<Mapping> mappings() {
        return List.copyOf(process.space().mappings());
    }

    public static boolean isAgent(long pc) {
        return OriginalCode.isAgent(pc);
    }

    public boolean isTrampoline(long pc) {
        return code().isTrampoline(pc);
    }

    /** The recorder's rewrites that may run a copy of one of these instructions. */
    public List<Patch> rewritesBypassing(Collection<Long> instructions) {
        return instructions.stream()
                .flatMap(pc -> code().bypassing(pc).stream())
                .distinct()
                .toList();
    }
}
