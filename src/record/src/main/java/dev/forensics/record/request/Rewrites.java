package dev.forensics.record.request;

import dev.forensics.agent.Abi;
import dev.forensics.linux.proc.MapsEntry;
import dev.forensics.record.arena.Mailbox.Request;
import dev.forensics.record.change.CodeChanges;
import dev.forensics.record.checkpoint.PauseClock;
import dev.forensics.record.code.CodeFile;
import dev.forensics.record.code.CodePatcher;
import dev.forensics.record.code.FreeGaps;
import dev.forensics.record.code.MappedCode;
import dev.forensics.record.group.RecordedProcess;
import dev.forensics.record.group.RecordedService;
import dev.forensics.record.memory.MappedFile;
import dev.forensics.x86.code.SyscallRewriter;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;

/** Rewrites a call site that has trapped often, while no thread of its process runs. */
final class Rewrites {
    /** However long the threads would wait. Each stops at its next call or tick, once it has a core. */
    private static final long LONGEST_GATHERING_NS = 50_000_000;

    /** Vain attempts may take a twentieth of the process's time. */
    private static final int HOLD_PER_VAIN_WAIT = 20;

    private static final long LOOK_INTERVAL_NS = 50_000;

    private Rewrites() {}

    /** A refusal tells the agent to ask again later. */
    static void serve(RecordedService service, RecordedProcess process, Request request) {
        boolean isHolder = request.second() != 0;
        if (!isHolder && !process.rewrites.isOver(System.nanoTime())) {
            process.mailbox.answer(request, Abi.ANSWER_REFUSED, 0);
            return;
        }
        long site = request.first();
        Optional<MapsEntry> mapping = process.memory.mapsOverlapping(site, site + 1).stream()
                .filter(entry -> !entry.shared() && !entry.isWritable())
                .findFirst();
        Optional<CodeFile> code = mapping.flatMap(entry -> service.files.find(process.pid, entry, -1))
                .flatMap(MappedFile::code);
        if (mapping.isEmpty() || code.isEmpty()) {
            return;
        }
        if (!CodePatcher.hasRoomNear(process.memory, site)) {
            askForArea(process, request, site);
            return;
        }
        MappedCode mapped = new MappedCode(mapping.get(), code.get());
        Consumer<CodePatcher> rewrite = patcher -> patcher.rewriteCall(site, mapped)
                // A plan changes the code of other processes, which must not depend on this one's word.
                .filter(route -> SyscallRewriter.isCertainSite(mapped.file().elf(), route.site()))
                .ifPresent(
                        route -> service.files.planOf(process.info.executable()).learn(mapped, route));
        process.group.drain();
        boolean isDone = isHolder
                ? process.group.isExact()
                        && process.gate.whileOnlyAskerRuns(() -> CodeChanges.forHolder(process, request, rewrite))
                : process.group.slot.state() == Abi.GROUP_OBSERVED && gatherFor(service, process, request, rewrite);
        if (!isDone) {
            process.mailbox.answer(request, Abi.ANSWER_REFUSED, 0);
        }
    }

    private static void askForArea(RecordedProcess process, Request request, long site) {
        OptionalLong area = new FreeGaps(process.memory.maps()).findNear(site, Abi.TRAMPOLINE_AREA_BYTES);
        if (area.isPresent() && process.agent.trampolineAreas().size() < Abi.MAX_TRAMPOLINE_AREAS) {
            process.mailbox.answer(request, Abi.ANSWER_NEED_TRAMPOLINES, area.getAsLong());
        }
    }

    private static boolean gatherFor(
            RecordedService service, RecordedProcess process, Request request, Consumer<CodePatcher> work) {
        if (!process.mailbox.isWaitingFor(request)) {
            return false;
        }
        PauseClock clock = new PauseClock(service, process.group);
        process.gate.repair();
        try {
            for (long startNs = System.nanoTime(); !process.gate.close(); LockSupport.parkNanos(LOOK_INTERVAL_NS)) {
                long nowNs = System.nanoTime();
                if (nowNs - startNs > LONGEST_GATHERING_NS || clock.isGatheringOver() || process.gate.isForced()) {
                    process.rewrites.fail(nowNs);
                    process.rewrites.waitUntil(nowNs + HOLD_PER_VAIN_WAIT * (nowNs - startNs));
                    return false;
                }
            }
            process.rewrites.forgive(1);
            return CodeChanges.whileAtRest(process, patcher -> {
                work.accept(patcher);
                return !process.gate.isForced();
            });
        } finally {
            process.gate.open();
            process.group.slot.wakeWaiters();
        }
    }
}
