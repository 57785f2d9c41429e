package dev.forensics.record.change;

import dev.forensics.agent.Abi;
import dev.forensics.linux.proc.MapsEntry;
import dev.forensics.linux.sys.RangeSet;
import dev.forensics.record.arena.Mailbox.Request;
import dev.forensics.record.code.CodeFile;
import dev.forensics.record.code.CodePatcher;
import dev.forensics.record.code.CodeWriter;
import dev.forensics.record.group.RecordedProcess;
import dev.forensics.record.group.RecordedService;
import dev.forensics.record.inject.ThawTimer;
import dev.forensics.record.memory.MappedFile;
import dev.forensics.trace.event.EventCodec;
import dev.forensics.x86.code.Encodings;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CancellationException;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** When a process's code gets its traps and rewrites, and whether the stream hears of them. */
public final class CodeChanges {
    private CodeChanges() {}

    /** Changes code for a thread that waits in {@code request}, and logs the change. */
    public static void forHolder(RecordedProcess process, Request request, Consumer<CodePatcher> work) {
        CodeWriter logging = (address, bytes) -> {
            if (process.mailbox.isWaitingFor(request) && !process.gate.isForced()) {
                process.memory.writeOrThrow(address, bytes);
                process.group.append(EventCodec.encodePatch(process.info.serial(), address, bytes));
            }
        };
        try (GuardedWriter writer = new GuardedWriter(process, logging)) {
            work.accept(new CodePatcher(process.memory, writer));
        }
    }

    /**
     * Changes code while the process rests and no stream is written. False if {@code work} says so, or was cut short
     * because the threads have stopped waiting.
     */
    public static boolean whileAtRest(RecordedProcess process, Predicate<CodePatcher> work) {
        CodeWriter resting = (address, bytes) -> {
            if (process.gate.isForced()) {
                throw new CancellationException();
            }
            process.memory.writeOrThrow(address, bytes);
        };
        try (GuardedWriter writer = new GuardedWriter(process, resting)) {
            return work.test(new CodePatcher(process.memory, writer));
        } catch (CancellationException threadsRun) {
            return false;
        }
    }

    /** A thread that found the recorder stopped would otherwise run on between a writer's check and its write. */
    private static final class GuardedWriter implements CodeWriter, AutoCloseable {
        private final RecordedProcess process;
        private final CodeWriter writer;
        /** From the first write on, since most mappings need none. */
        private @Nullable ThawTimer thaw;

        GuardedWriter(RecordedProcess process, CodeWriter writer) {
            this.process = process;
            this.writer = writer;
        }

        @Override
        public void write(long address, byte[] bytes) {
            thaw = thaw == null ? new ThawTimer() : thaw;
            process.agent.setLocal(Abi.LOCAL_AT_CODE_IS_CHANGING, 1);
            try {
                writer.write(address, bytes);
            } finally {
                process.agent.setLocal(Abi.LOCAL_AT_CODE_IS_CHANGING, 0);
            }
        }

        @Override
        public void close() {
            if (thaw != null) {
                thaw.close();
            }
        }
    }

    static void setTraps(RecordedService service, RecordedProcess process, CodePatcher patcher, MapsEntry entry) {
        Optional<CodeFile> code = entry.shared()
                ? Optional.empty()
                : service.files.find(process.pid, entry, -1).flatMap(MappedFile::code);
        code.ifPresent(scanned -> patcher.setTraps(entry, scanned));
        if (service.options.trapsGeneratedCode()
                && !code.map(scanned -> scanned.elf().hasFunctionStarts()).orElse(false)) {
            process.agent.setLocal(Abi.LOCAL_AT_HAS_UNSCANNED_CODE, 1);
        }
    }

    /**
     * Before a checkpoint that starts afresh. False if it is the wrong moment: a thread is inside the vDSO, or the
     * threads have stopped waiting, and no more code may change under them.
     */
    public static boolean patchAll(
            RecordedService service, RecordedProcess process, List<MapsEntry> maps, boolean setsTraps) {
        if (process.onlyObserved.isPresent()) {
            return true;
        }
        return whileAtRest(process, patcher -> patchAll(service, process, maps, patcher, setsTraps));
    }

    private static boolean patchAll(
            RecordedService service,
            RecordedProcess process,
            List<MapsEntry> maps,
            CodePatcher patcher,
            boolean setsTraps) {
        RangeSet trampolines = process.agent.trampolineAreas().stream()
                .map(area -> RangeSet.of(area, area + Abi.TRAMPOLINE_AREA_BYTES))
                .reduce(RangeSet.EMPTY, RangeSet::union);
        for (MapsEntry entry : maps) {
            if (entry.isVdso()) {
                if (!patcher.isRewritten(entry) && (isReadingClock(process, entry) || !patcher.rewriteVdso(entry))) {
                    return false;
                }
            } else if (setsTraps
                    && entry.isExecutable()
                    && !RangeSet.of(entry.start(), entry.end())
                            .minus(trampolines)
                            .isEmpty()) {
                setTraps(service, process, patcher, entry);
            }
        }
        process.needsPatching = !setsTraps;
        return true;
    }

    /** Whether a thread is in the vDSO, other than at the system call on which it falls back last of all. */
    private static boolean isReadingClock(RecordedProcess process, MapsEntry vdso) {
        return process.agent.threads().stream()
                .map(thread -> thread.registers().pc())
                .anyMatch(pc -> vdso.contains(pc)
                        && !Encodings.isSystemCall(
                                process.memory.read(pc - Encodings.SYSTEM_CALL_BYTES, Encodings.SYSTEM_CALL_BYTES), 0));
    }
}
