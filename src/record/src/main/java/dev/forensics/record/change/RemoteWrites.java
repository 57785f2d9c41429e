package dev.forensics.record.change;

import dev.forensics.agent.Abi;
import dev.forensics.linux.proc.MapsEntry;
import dev.forensics.linux.proc.ProcFiles;
import dev.forensics.linux.sys.RangeSet;
import dev.forensics.record.api.ObserveReason;
import dev.forensics.record.arena.Mailbox.Request;
import dev.forensics.record.group.RecordedGroup;
import dev.forensics.record.group.RecordedProcess;
import dev.forensics.record.group.RecordedService;
import dev.forensics.trace.checkpoint.ThreadImage;
import dev.forensics.trace.event.EventCodec;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Logs each {@link RemoteWrite} in the stream of the process that it changes.
 *
 * <p>In the writer's own group nobody else runs. Another group is held from before the call until its stream has the
 * bytes, so that the write has a place among its events.
 */
public final class RemoteWrites {
    /** As long as a checkpoint would wait for a stopped process. */
    private static final long LONGEST_HOLD_NS = 20_000_000_000L;

    private final RecordedService service;
    private final List<Write> open = new ArrayList<>();

    /** One call's way into one process's stream. */
    private static final class Write {
        final RecordedProcess writer;
        final Request request;
        final RemoteWrite call;
        final RecordedProcess target;
        final long sinceNs = System.nanoTime();
        boolean isAllowed;

        @Nullable
        RangeSet written;

        Write(RecordedProcess writer, Request request, RemoteWrite call, RecordedProcess target) {
            this.writer = writer;
            this.request = request;
            this.call = call;
            this.target = target;
        }

        /** Its writer has gone on, or gone, without saying what the call did. */
        boolean isAbandoned() {
            return System.nanoTime() - sinceNs > LONGEST_HOLD_NS
                    || (written == null
                            && !(isAllowed ? writer.agent.isPresent() : writer.mailbox.isWaitingFor(request)));
        }
    }

    public RemoteWrites(RecordedService service) {
        this.service = service;
    }

    private List<Write> select(Predicate<Write> condition) {
        return open.stream().filter(condition).toList();
    }

    /** False while the writer must go on waiting. */
    public boolean allow(RecordedProcess writer, Request request) {
        Predicate<Write> isThis = write -> write.writer.equals(writer) && write.request.equals(request);
        if (select(isThis).isEmpty()) {
            Optional<RemoteWrite> call = RemoteWrite.decode(
                    writer, writer.agent.thread(request.threadBlock()).registers());
            if (call.isEmpty()) {
                writer.mailbox.answer(request, Abi.ANSWER_REFUSED, 0);
                return true;
            }
            List<RecordedProcess> targets = processesKnownAs(call.get().task(), writer);
            if (targets.isEmpty() && hasUnknownChild()) {
                return false;
            }
            targets.forEach(target -> open.add(new Write(writer, request, call.get(), target)));
        }
        List<Write> writes = select(isThis);
        boolean isAllowed = writes.stream().allMatch(write -> write.target.group.equals(writer.group) || hold(write));
        writes.forEach(write -> write.isAllowed = isAllowed);
        return isAllowed;
    }

    /** With nested namespaces there may be several, which does no harm: each stream gets what its process holds. */
    private List<RecordedProcess> processesKnownAs(int task, RecordedProcess writer) {
        List<Predicate<RecordedProcess>> cheapestFirst = List.of(
                process -> process.pid == task && writer.pid == writer.info.pid(),
                process -> ProcFiles.field(process.pid, "status", "NSpid").contains(Integer.toString(task)),
                process -> process.agent.threads().stream().anyMatch(thread -> thread.tid() == task));
        return cheapestFirst.stream()
                .map(isNamed -> service.processes.values().stream()
                        .filter(RecordedProcess::isActive)
                        .filter(isNamed)
                        .toList())
                .filter(found -> !found.isEmpty())
                .findFirst()
                .orElse(List.of());
    }

    /** It rings the doorbell when it first runs. */
    private boolean hasUnknownChild() {
        return IntStream.range(0, service.arena.processLimit())
                .filter(index -> !service.processes.containsKey(index))
                .map(service.arena::processState)
                .anyMatch(state -> state == Abi.PROCESS_FORKING || state == Abi.PROCESS_LIVE);
    }

    /** True once the group runs no program code until it is let go, or is not being recorded. */
    private boolean hold(Write write) {
        RecordedGroup group = write.target.group;
        if (!group.isExact()) {
            return true;
        }
        group.slot.wantToken();
        if (group.bringToRest()) {
            return true;
        }
        List<RecordedProcess> stuck = group.activeMembers().stream()
                .filter(member -> group.slot.isHeldBy(member.slot) && (member.isStopped() || isWaitingToWrite(member)))
                .toList();
        // A holder that is inside a call lets go before it runs on. One that is stopped elsewhere has no known place.
        if (!stuck.stream()
                .filter(member -> !isWaitingToWrite(member))
                .flatMap(member -> member.agent.threads().stream())
                .allMatch(ThreadImage::atCall)) {
            group.observe(ObserveReason.UNSUPPORTED);
        }
        return !stuck.isEmpty();
    }

    private boolean isWaitingToWrite(RecordedProcess process) {
        return open.stream().anyMatch(write -> write.writer.equals(process) && !write.isAllowed);
    }

    public void noteResult(RecordedProcess writer, Request request) {
        for (Write write : select(write -> write.writer.equals(writer)
                && write.request.thread() == request.thread()
                && write.isAllowed
                && write.written == null)) {
            write.written = write.call.written(request.first());
            if (write.target.group.equals(writer.group)) {
                log(write);
            }
        }
    }

    /** Logs the writes to a group that has come to rest. True while it is held, and must have no checkpoint. */
    public boolean tend(RecordedGroup group) {
        open.removeIf(write -> write.target.group.members.isEmpty());
        List<Write> writes = select(write -> write.target.group.equals(group));
        if (writes.isEmpty()) {
            return false;
        }
        if (writes.stream().anyMatch(Write::isAbandoned)) {
            open.removeAll(writes);
            group.observe(ObserveReason.UNSUPPORTED);
            return false;
        }
        if (writes.stream().anyMatch(write -> write.written == null) || (group.isExact() && !group.bringToRest())) {
            return true;
        }
        if (group.isExact() && group.slot.isLastThreadAtCall()) {
            group.append(EventCodec.encodeReach());
        }
        writes.forEach(this::log);
        if (group.isExact() && !group.life.isCheckpointing() && !group.life.isCheckpointRequired()) {
            group.endRest();
        }
        return false;
    }

    private void log(Write write) {
        open.remove(write);
        RangeSet written = write.written;
        if (written == null
                || !write.target.group.isExact()
                || !write.target.agent.isPresent()
                || !write.target.isActive()) {
            return;
        }
        MappingChanges.logContent(write.target, written);
        for (int range = 0; range < written.rangeCount() && service.options.trapsGeneratedCode(); range++) {
            if (write.target.memory.mapsOverlapping(written.start(range), written.end(range)).stream()
                    .anyMatch(MapsEntry::isExecutable)) {
                write.target.agent.setLocal(Abi.LOCAL_AT_HAS_UNSCANNED_CODE, 1);
            }
        }
    }
}
