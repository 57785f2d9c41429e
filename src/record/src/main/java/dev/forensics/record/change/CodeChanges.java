package dev.forensics.record.change;

import dev.forensics.agent.Abi;
import dev.forensics.linux.proc.MapsEntry;
import dev.forensics.linux.sys.RangeSet;
import dev.forensics.record.arena.InspectedCode;
import dev.forensics.record.arena.Mailbox.Request;
import dev.forensics.record.code.CodePatcher;
import dev.forensics.record.code.CodeWriter;
import dev.forensics.record.code.MappedCode;
import dev.forensics.record.group.RecordedProcess;
import dev.forensics.record.group.RecordedService;
import dev.forensics.record.inject.ThawTimer;
import dev.forensics.record.memory.MappedFile;
import dev.forensics.record.sandbox.InspectionPermit;
import dev.forensics.trace.event.EventCodec;
import dev.forensics.x86.code.CallRoute;
import dev.forensics.x86.code.Encodings;
import dev.forensics.x86.code.Patch;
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
        CodeWriter logging = new CodeWriter() {
            @Override
            public void write(long address, byte[] bytes) {
                if (writeIfWaiting(address, bytes)) {
                    log(address, bytes);
                }
            }

            @Override
            public void writeTogether(long address, byte[] bytes, List<Patch> patches) {
                if (writeIfWaiting(address, bytes)) {
                    patches.forEach(patch -> log(patch.position(), patch.replacement()));
                }
            }

            private boolean writeIfWaiting(long address, byte[] bytes) {
                boolean isWaiting = process.mailbox.isWaitingFor(request) && !process.gate.isForced();
                if (isWaiting) {
                    process.memory.writeOrThrow(address, bytes);
                }
                return isWaiting;
            }

            private void log(long address, byte[] bytes) {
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
            guard();
            writer.write(address, bytes);
        }

        @Override
        public void writeTogether(long address, byte[] bytes, List<Patch> patches) {
            guard();
            writer.writeTogether(address, bytes, patches);
        }

        private void guard() {
            if (thaw == null) {
                thaw = new ThawTimer();
                process.agent.setLocal(Abi.LOCAL_AT_CODE_IS_CHANGING, 1);
            }
        }

        @Override
        public void close() {
            if (thaw != null) {
                process.agent.setLocal(Abi.LOCAL_AT_CODE_IS_CHANGING, 0);
                thaw.close();
            }
        }
    }

    /** For an executable mapping that the asker has just made. False if it needs nothing, in this process or another. */
    static boolean prepareNewMapping(
            RecordedService service, RecordedProcess process, Request request, MapsEntry entry) {
        Optional<MappedCode> code = codeIn(service, process, entry);
        List<CallRoute> routes = code.map(service.files.planOf(process.info.executable())::routesIn)
                .orElse(List.of());
        forHolder(
                process,
                request,
                patcher -> code.ifPresent(mapped -> {
                    patcher.setTraps(mapped);
                    patcher.rewriteCalls(routes, mapped);
                }));
        boolean hasDoubts = offerDoubts(process, code);
        return noteIfUnscanned(service, process, code)
                || hasDoubts
                || !routes.isEmpty()
                || code.filter(mapped -> !mapped.traps().isEmpty()).isPresent();
    }

    private static Optional<MappedCode> codeIn(RecordedService service, RecordedProcess process, MapsEntry entry) {
        return entry.shared()
                ? Optional.empty()
                : service.files
                        .find(process.pid, entry, -1)
                        .flatMap(MappedFile::code)
                        .map(file -> new MappedCode(entry, file));
    }

    private static boolean offerDoubts(RecordedProcess process, Optional<MappedCode> code) {
        RangeSet pages = code.map(MappedCode::doubtfulPages).orElse(RangeSet.EMPTY);
        if (!pages.isEmpty() && InspectionPermit.coversFilesOf(process.pid)) {
            new InspectedCode(process.memory).offerSuspect(code.orElseThrow().mapping(), pages);
        }
        return !pages.isEmpty();
    }

    private static boolean noteIfUnscanned(
            RecordedService service, RecordedProcess process, Optional<MappedCode> code) {
        boolean isUnscanned = service.options.trapsGeneratedCode()
                && code.filter(mapped -> mapped.file().elf().hasFunctionStarts())
                        .isEmpty();
        if (isUnscanned) {
            process.agent.setLocal(Abi.LOCAL_AT_HAS_UNSCANNED_CODE, 1);
        }
        return isUnscanned;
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
                Optional<MappedCode> code = codeIn(service, process, entry);
                code.ifPresent(patcher::setTraps);
                if (process.group.life.isAtExec()) {
                    code.ifPresent(mapped -> patcher.rewriteCalls(
                            service.files.planOf(process.info.executable()).routesIn(mapped), mapped));
                }
                noteIfUnscanned(service, process, code);
                offerDoubts(process, code);
                new InspectedCode(process.memory)
                        .offerGenerated(
                                entry, RangeSet.of(entry.start(), entry.end()).minus(trampolines));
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
