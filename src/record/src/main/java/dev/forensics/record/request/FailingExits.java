package dev.forensics.record.request;

import dev.forensics.agent.Abi;
import dev.forensics.record.arena.Mailbox.Request;
import dev.forensics.record.crash.CrashSites;
import dev.forensics.record.group.RecordedProcess;
import dev.forensics.record.group.RecordedService;

/** A failing exit that no replay can reach needs a last checkpoint, unless it is that of a passing tool such as grep. */
final class FailingExits {
    private static final long PASSING_NS = 1_000_000_000;

    private FailingExits() {}

    static void serve(RecordedService service, RecordedProcess process, Request request) {
        CrashSites.find(service, process, request);
        boolean hasCaughtCrash = request.first() != 0;
        if (!process.slot.hasExactEnd()
                && process.group.life.gap().isEmpty()
                && (hasCaughtCrash || !isPassingTool(service, process))) {
            process.mailbox.answer(request, Abi.ANSWER_DONE, 1);
        }
    }

    private static boolean isPassingTool(RecordedService service, RecordedProcess process) {
        return System.nanoTime() - process.info.startNs() < PASSING_NS
                && process.agent.local(Abi.LOCAL_AT_LIVE_THREADS) <= 1
                && service.processes.values().stream().anyMatch(other -> other.info.pid() == process.info.parentPid());
    }
}
