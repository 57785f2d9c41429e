package dev.forensics.record.process;

import dev.forensics.agent.Abi;
import dev.forensics.linux.ForensicsException;
import dev.forensics.linux.abi.Signals;
import dev.forensics.linux.log.Log;
import dev.forensics.linux.proc.ProcFiles;
import dev.forensics.linux.seccomp.Filter;
import dev.forensics.record.arena.Mailbox.Request;
import dev.forensics.record.filter.FilterStore;
import dev.forensics.record.group.RecordedProcess;
import dev.forensics.record.group.RecordedService;
import dev.forensics.record.inject.AddressLimits;
import dev.forensics.record.inject.ExecWatch;
import dev.forensics.record.inject.Injector.StoppedThread;
import dev.forensics.record.inject.Privileges;
import dev.forensics.trace.event.Event;
import dev.forensics.trace.event.EventCodec;
import dev.forensics.trace.manifest.Manifest.End;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;

/** Follows processes through exec, which wipes out the agent, and injects it again. */
public final class Execs implements AutoCloseable {
    private static final Logger LOG = Log.of(Execs.class);
    private static final int LONGEST_PATH = 4096;
    private static final long LAUNCHER = -1;
    /** A launcher that has been told to go, or a thread that has asked, execs at once or not at all. */
    private static final long DEADLINE_NS = 30_000_000_000L;

    /**
     * @param before the address space that the exec ends, unless the thread is a guest in it
     * @param watch null if the new program is not to be recorded
     */
    private record Pending(
            @Nullable ExecWatch watch,
            @Nullable RecordedProcess before,
            long asker,
            ProcessOrigin origin,
            Consumer<String> onFailure,
            long sinceNs) {}

    private final RecordedService service;
    private final Admission admission;
    private final List<Pending> pending = new ArrayList<>();

    private @Nullable ExecWatch lastEnded;

    public Execs(RecordedService service, Admission admission) {
        this.admission = admission;
        this.service = service;
    }

    public boolean isEmpty() {
        return pending.isEmpty();
    }

    /** Whether one has begun so lately that it is worth looking often. */
    public boolean isUnderWay(long nowNs) {
        return pending.stream().anyMatch(exec -> nowNs - exec.sinceNs < 50_000_000);
    }

    public int lastStatusOf(int pid) {
        return lastEnded != null && lastEnded.pid() == pid && lastEnded.waitStatus() >= 0
                ? lastEnded.waitStatus()
                : Signals.SIGKILL;
    }

    boolean involves(RecordedProcess process) {
        return pending.stream().anyMatch(exec -> process.equals(exec.before));
    }

    boolean watches(int pid) {
        return pending.stream().anyMatch(exec -> exec.watch != null && exec.watch.pid() == pid);
    }

    /** For a launcher. {@code onFailure} runs while the new program has not yet executed anything. */
    public void expectLaunch(int pid, Consumer<String> onFailure) {
        pending.add(new Pending(
                new ExecWatch(pid, pid),
                null,
                LAUNCHER,
                ProcessOrigin.ofRoot(service, pid),
                onFailure,
                System.nanoTime()));
    }

    private static long askerOf(RecordedProcess process, Request request) {
        return process.info.serial() * Abi.MAX_THREADS + request.thread();
    }

    public void expect(RecordedProcess process, Request request) {
        boolean isGuest = request.third() != 0;
        int ownTid = process.memory.readInt(request.threadBlock() + Abi.THREAD_AT_TID);
        String path = process.memory.readString(request.second(), LONGEST_PATH);
        List<Filter> filters = FilterStore.stackOf(process.memory, request.threadBlock());
        ProcessOrigin origin = isGuest
                ? new ProcessOrigin(
                        service.arena.nextSerial(),
                        0,
                        process.info.pid(),
                        System.nanoTime(),
                        process.agent.streams(),
                        process.agent.limits(),
                        false,
                        filters)
                : new ProcessOrigin(
                        process.info.serial(),
                        process.slot.events(),
                        process.info.parentPid(),
                        process.info.startNs(),
                        process.agent.streams(),
                        process.agent.limits(),
                        process.agent.local(Abi.LOCAL_AT_CHECKPOINT_AT_EXIT) != 0,
                        filters);
        Consumer<String> onFailure = reason -> service.journal.warn(path + " ran unrecorded: " + reason, "");
        ExecWatch watch = null;
        try {
            int tid = isGuest
                    ? ForkDiscovery.findGuest(service, process, ownTid)
                    : ForkDiscovery.findThread(process, ownTid);
            if (Privileges.areRaisedBy(tid, (int) request.first(), path)) {
                onFailure.accept("it is setuid, setgid or has file capabilities.");
            } else if (process.leavesBecause == null) {
                watch = new ExecWatch(isGuest ? tid : process.pid, tid);
            }
        } catch (ForensicsException e) {
            if (!process.agent.isPresent() && ProcFiles.link(process.pid, "exe").isEmpty()) {
                // It has been killed, and will run nothing.
                return;
            }
            onFailure.accept(String.valueOf(e.getMessage()));
        }
        LOG.debug("process {} execs {}, which is {}", process.pid, path, watch == null ? "not followed" : "followed");
        if (watch == null) {
            process.mailbox.answer(request, Abi.ANSWER_REFUSED, 0);
        }
        Pending exec = new Pending(
                watch, isGuest ? null : process, askerOf(process, request), origin, onFailure, System.nanoTime());
        if (watch != null && !process.mailbox.isWaitingFor(request)) {
            // The thread has gone ahead, and may be past its exec already.
            watch.close();
        } else if (watch != null || !isGuest) {
            pending.add(exec);
        }
    }

    public void cancel(RecordedProcess process, Request request) {
        List.copyOf(pending).stream()
                .filter(exec -> exec.asker == askerOf(process, request))
                .forEach(this::drop);
    }

    private void drop(Pending exec) {
        pending.remove(exec);
        if (exec.watch != null) {
            exec.watch.close();
        }
    }

    public void poll(long nowNs) {
        for (Pending exec : List.copyOf(pending)) {
            ExecWatch.Progress progress = exec.watch != null ? exec.watch.poll() : progressUnwatched(exec);
            if (progress == ExecWatch.Progress.NEW_PROGRAM) {
                try {
                    begin(exec);
                } finally {
                    drop(exec);
                }
            } else if (progress == ExecWatch.Progress.GONE || nowNs - exec.sinceNs > DEADLINE_NS) {
                lastEnded = exec.watch;
                drop(exec);
            }
        }
    }

    private static ExecWatch.Progress progressUnwatched(Pending exec) {
        return exec.before != null && exec.before.agent.isPresent()
                ? ExecWatch.Progress.NOT_YET
                : ExecWatch.Progress.NEW_PROGRAM;
    }

    private void begin(Pending exec) {
        service.arena.lifeSigns().noteStep();
        Optional<End> end = exec.watch == null ? Optional.of(endOf(exec, End.UNRECORDED, 0)) : inject(exec, exec.watch);
        RecordedProcess before = exec.before;
        if (before == null) {
            return;
        }
        if (before.group.slot.isHeldBy(before.slot)) {
            int signal = end.map(End::code).orElse(0);
            before.group.append(EventCodec.encode(new Event.ProcessEnd(
                    before.info.serial(), signal == 0 ? Event.EndKind.EXEC : Event.EndKind.SIGNAL, signal)));
        }
        end.ifPresent(how -> service.reportEnd(before, how));
        service.remove(before);
    }

    private static End endOf(Pending exec, String kind, int code) {
        long nowNs = System.nanoTime();
        return exec.before == null ? new End(kind, code, 0, 0, nowNs, false) : exec.before.end(kind, code, 0, 0, nowNs);
    }

    /** Returns how the process's recording ends, unless it goes on. */
    private Optional<End> inject(Pending exec, ExecWatch watch) {
        try {
            Optional<StoppedThread> thread = watch.firstThread();
            if (thread.isEmpty()) {
                throw new ForensicsException(ProcFiles.link(watch.pid(), "exe") + " is a 32-bit program.");
            }
            if (Privileges.wereRaisedIn(watch.pid())) {
                throw new ForensicsException(
                        "it is setuid, setgid, has file capabilities or may not be read by its user.");
            }
            admission.admitAfterExec(watch.pid(), thread.get(), exec.origin);
            return Optional.empty();
        } catch (ForensicsException e) {
            new AddressLimits(watch.pid(), exec.origin.limits()).removePadding();
            OptionalInt signal = watch.deathBehind(e);
            // Whoever launched a program waits to hear of it either way.
            if (signal.isEmpty() || exec.asker == LAUNCHER) {
                exec.onFailure.accept(String.valueOf(e.getMessage()));
            }
            return Optional.of(endOf(exec, signal.isPresent() ? End.SIGNAL : End.UNRECORDED, signal.orElse(0)));
        }
    }

    @Override
    public void close() {
        List.copyOf(pending).forEach(this::drop);
    }
}
