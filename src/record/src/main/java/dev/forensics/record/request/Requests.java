package dev.forensics.record.request;

import dev.forensics.agent.Abi;
import dev.forensics.linux.log.Log;
import dev.forensics.linux.sys.Descriptor;
import dev.forensics.linux.sys.RangeSet;
import dev.forensics.linux.sys.SocketName;
import dev.forensics.record.api.ObserveReason;
import dev.forensics.record.arena.EventBuffer;
import dev.forensics.record.arena.InspectedCode;
import dev.forensics.record.arena.Mailbox.Request;
import dev.forensics.record.arena.OfferedBuffer;
import dev.forensics.record.change.FileWrites;
import dev.forensics.record.change.MappingChanges;
import dev.forensics.record.change.RemoteWrites;
import dev.forensics.record.crash.CrashSites;
import dev.forensics.record.group.CheckpointReason;
import dev.forensics.record.group.RecordedProcess;
import dev.forensics.record.group.RecordedService;
import dev.forensics.record.process.Departure;
import dev.forensics.record.process.Execs;
import java.util.Optional;
import java.util.function.Predicate;
import org.slf4j.Logger;

/** Answers what an agent asks for (see {@code enum request} in mailbox.h). Its thread waits meanwhile. */
public final class Requests {
    private static final Logger LOG = Log.of(Requests.class);
    private final RecordedService service;
    private final Execs execs;
    private final RemoteWrites remoteWrites;

    public Requests(RecordedService service, Execs execs, RemoteWrites remoteWrites) {
        this.remoteWrites = remoteWrites;
        this.service = service;
        this.execs = execs;
    }

    public void serve(RecordedProcess process, Request request) {
        boolean concernsAllMappings =
                request.kind() == Abi.REQUEST_FILE_CHANGED || request.kind() == Abi.REQUEST_MAPPED;
        if (concernsAllMappings && process.group.hasUnknownMember()) {
            // A child that has yet to run has its parent's mappings. It rings the doorbell when it does.
            return;
        }
        LOG.trace("process {} asks {}", process.pid, request);
        process.group.drain();
        switch (request.kind()) {
            case Abi.REQUEST_HELLO -> greet(process, request);
            case Abi.REQUEST_EXEC -> execs.expect(process, request);
            case Abi.REQUEST_EXEC_FAILED -> execs.cancel(process, request);
            case Abi.REQUEST_FILE_KIND -> FileKinds.serve(process, request);
            case Abi.REQUEST_FAILING_EXIT -> FailingExits.serve(service, process, request);
            case Abi.REQUEST_BEFORE_FILE_WRITES -> FileWrites.beforeObservedWrites(service, request.first());
            case Abi.REQUEST_FINAL_CHECKPOINT -> {
                park(process, request);
                // Otherwise the checkpoint's pause comes first.
                if (process.parkedRequest == null || (process.group.members.size() == 1 && process.group.isExact())) {
                    CrashSites.find(service, process, request);
                }
            }
            case Abi.REQUEST_REWRITE -> Rewrites.serve(service, process, request);
            case Abi.REQUEST_LEAVE -> park(process, request);
            case Abi.REQUEST_UNTRACK ->
                process.pages.tracker().untrack(request.first(), request.first() + request.second());
            case Abi.REQUEST_MAY_INSPECT -> {
                if (!new InspectedCode(process.memory)
                        .canInspect(request.first(), request.first() + request.second())) {
                    process.mailbox.answer(request, Abi.ANSWER_REFUSED, 0);
                }
            }
            case Abi.REQUEST_TRACKED_GROWTH ->
                process.pages.tracker().noteGrowth(request.first(), request.first() + request.second());
            case Abi.REQUEST_COMPARE_MAPPINGS -> {
                boolean areAlike =
                        process.pages.tracker().areAlike(request.first(), request.first() + request.second());
                process.mailbox.answer(request, Abi.ANSWER_DONE, areAlike ? 1 : 0);
            }
            case Abi.REQUEST_CLOSE_SEAMS -> process.pages.tracker().closeSeams();
            case Abi.REQUEST_STOP_TRACKING -> process.pages.tracker().close();
            case Abi.REQUEST_BEFORE_REMOTE_WRITE -> {
                if (!remoteWrites.allow(process, request)) {
                    return;
                }
            }
            case Abi.REQUEST_VIEWS -> {
                if (!process.group.loneRuns.publishViews(process)) {
                    process.mailbox.answer(request, Abi.ANSWER_REFUSED, 0);
                }
            }
            case Abi.REQUEST_AFTER_REMOTE_WRITE -> remoteWrites.noteResult(process, request);
            default -> {
                if (process.group.isExact()) {
                    serveHolder(process, request);
                }
            }
        }
        if (process.parkedRequest == null) {
            process.mailbox.answer(request, Abi.ANSWER_DONE, 0);
        }
    }

    private void greet(RecordedProcess process, Request request) {
        process.isIntroduced = true;
        borrow(process, request, request.first(), Descriptor::isUserfaultfd).ifPresent(process.pages.tracker()::use);
        borrow(process, request, request.second(), SocketName::isHalfOfPair).ifPresent(socket -> {
            try (socket) {
                process.closeBuffer();
                process.buffer = EventBuffer.sendOver(socket, service.options.watchesOutput());
            }
        });
        if (request.third() != 0) {
            process.closeBuffer();
            process.buffer = OfferedBuffer.take(process.pid, service.options.watchesOutput())
                    .orElse(null);
        }
    }

    /** Once the thread has given up waiting, the number may be that of one of the program's files. */
    private static Optional<Descriptor> borrow(
            RecordedProcess process, Request request, long number, Predicate<Descriptor> isRightKind) {
        Optional<Descriptor> file = number < 0 ? Optional.empty() : Descriptor.of(process.handle.borrow((int) number));
        if (file.isPresent() && !(process.mailbox.isWaitingFor(request) && isRightKind.test(file.get()))) {
            file.get().close();
            return Optional.empty();
        }
        return file;
    }

    private void serveHolder(RecordedProcess process, Request request) {
        switch (request.kind()) {
            case Abi.REQUEST_MAPPED -> MappingChanges.onMapped(service, process, request);
            case Abi.REQUEST_FILE_CHANGED -> FileWrites.onFileChanged(service, process, request);
            case Abi.REQUEST_BEFORE_UNKNOWN -> collectAllWrites(process);
            case Abi.REQUEST_AFTER_UNKNOWN -> afterUnknownCall(process);
            case Abi.REQUEST_PREPARE_PREEMPT -> Preemption.prepare(process, request);
            case Abi.REQUEST_PREEMPT -> Preemption.preempt(process, request);
            default -> process.group.observe(ObserveReason.UNSUPPORTED);
        }
    }

    /** The answer comes with the group's next checkpoint. */
    private void park(RecordedProcess process, Request request) {
        if (process.hasLeaveOrder) {
            // It was at rest, and about to ask, when it got that order. No checkpoint will come.
            return;
        }
        if (request.kind() == Abi.REQUEST_LEAVE) {
            process.leavesBecause = Departure.describe((int) request.first());
        } else {
            if (service.journal.writer().failure() == null) {
                // Noting the end may wait for a search of /proc.
                process.agent.extendFinalWait(0);
            }
            process.group.noteEnding(process);
            if (service.journal.writer().failure() != null) {
                return;
            }
        }
        process.parkedRequest = request;
        process.parkedSinceNs = System.nanoTime();
        process.group.requireCheckpoint(CheckpointReason.FINAL);
    }

    private static RangeSet collectAllWrites(RecordedProcess process) {
        return process.pages.tracker().isExact()
                ? process.collectWrites().union(process.collectSharedWrites())
                : RangeSet.EMPTY;
    }

    private static void afterUnknownCall(RecordedProcess process) {
        if (process.pages.tracker().isExact()) {
            MappingChanges.logContent(process, collectAllWrites(process));
        } else {
            process.group.life.fallOutOfStep();
            process.group.requireCheckpoint(CheckpointReason.UNKNOWN_CALL);
        }
    }
}
