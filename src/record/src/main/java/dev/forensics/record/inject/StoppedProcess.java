package dev.forensics.record.inject;

import dev.forensics.agent.Abi;
import dev.forensics.linux.ForensicsException;
import dev.forensics.linux.abi.Errno;
import dev.forensics.linux.proc.MapsEntry;
import dev.forensics.linux.proc.ProcFiles;
import dev.forensics.linux.proc.ProcessMemory;
import dev.forensics.linux.proc.SleepTimes;
import dev.forensics.linux.proc.TaskStat;
import dev.forensics.linux.sys.RangeSet;
import dev.forensics.record.arena.AgentMemory;
import dev.forensics.record.code.ResidentCode;
import dev.forensics.record.inject.Injector.StoppedThread;
import dev.forensics.record.resume.CutCall;
import dev.forensics.record.resume.ResumeStub;
import dev.forensics.x86.ptrace.StoppedTracee;
import dev.forensics.x86.ptrace.Tracee;
import dev.forensics.x86.ptrace.TraceeState;
import dev.forensics.x86.ptrace.UserRegisters;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Collectors;

/** A running process with all its threads held in ptrace stops, for an attach. */
public final class StoppedProcess implements AutoCloseable {
    private static final long NUDGE_NS = 20_000;
    private static final long LONGEST_NUDGING_NS = 100_000_000;
    /** How long the other threads stand still for one that sleeps in the kernel. */
    private static final long LONGEST_STALL_NS = 400_000_000;

    private final ThawTimer thaw = new ThawTimer();
    private final Map<Integer, Tracee> seized = new LinkedHashMap<>();
    private final List<StoppedThread> threads = new ArrayList<>();
    private final Map<Integer, CutCall> cutCalls = new HashMap<>();

    private final ProcessMemory memory;
    private final SleepTimes sleepTimes;
    private final ResumeStub resumeStub;
    private final RangeSet vdso;
    private final long startedNs;
    /** Found to be the program's own before any was stopped. */
    private final Set<Integer> knownThreads;

    private final List<MapsEntry> maps;

    public StoppedProcess(int pid) {
        try {
            memory = ProcessMemory.ofStoppedTracee(pid);
        } catch (ForensicsException e) {
            thaw.close();
            throw e;
        }
        vdso = memory.maps().stream()
                .filter(MapsEntry::isVdso)
                .map(entry -> RangeSet.of(entry.start(), entry.end()))
                .reduce(RangeSet.EMPTY, RangeSet::union);
        resumeStub = new ResumeStub(pid, memory, this::installResumeStub);
        AddressSpaceSharers sharers = AddressSpaceSharers.of(pid);
        knownThreads = ProcFiles.threads(pid).stream()
                .filter(tid -> !AsynchronousUse.isKernelWorker(tid))
                .collect(Collectors.toSet());
        sleepTimes = new SleepTimes(List.copyOf(knownThreads));
        startedNs = System.nanoTime();
        try {
            while (stopNewThreads(pid)) {
                if (seized.size() > Abi.MAX_THREADS) {
                    throw new ForensicsException("process " + pid + " has more than " + Abi.MAX_THREADS + " threads.");
                }
            }
            if (threads.isEmpty()) {
                throw new ForensicsException("process " + pid + " is not running. Check the pid.");
            }
            maps = memory.maps();
            Obstacles.requireNoneIn(pid, maps);
            sharers.requireNone();
        } catch (ForensicsException e) {
            close();
            throw e;
        }
    }

    /** A thread may start another until it is stopped itself, so the list is read until it is stable. */
    private boolean stopNewThreads(int pid) {
        List<Tracee> found = new ArrayList<>();
        for (int tid : ProcFiles.threads(pid)) {
            Tracee tracee = new Tracee(tid);
            if (seized.containsKey(tid)) {
                continue;
            }
            if (!knownThreads.contains(tid) && AsynchronousUse.isKernelWorker(tid)) {
                continue;
            }
            long result = tracee.seize(Tracee.OPTION_MARK_CALLS);
            if (result == 0) {
                seized.put(tid, tracee);
                found.add(tracee);
                tracee.interrupt();
            } else if (result != -Errno.ESRCH && !isEnding(tid)) {
                throw ExecWatch.refusal(pid, result);
            }
        }
        for (Tracee tracee : found) {
            try {
                stopInSafePlace(tracee);
            } catch (ForensicsException e) {
                if (!isEnding(tracee.tid())) {
                    throw e;
                }
                seized.remove(tracee.tid());
            }
        }
        return !found.isEmpty();
    }

    static boolean isEnding(int tid) {
        return TaskStat.of(tid).map(TaskStat::hasEnded).orElse(true);
    }

    static boolean isInAgent(UserRegisters registers) {
        return !AgentMemory.PROGRAM_ADDRESSES.contains(registers.program().pc())
                || (registers.gsBase() >= Abi.AGENT_START && registers.gsBase() < Abi.AGENT_END);
    }

    /**
     * A thread is let run a little further while it is in an earlier agent, which is about to be replaced, or half-way
     * through a clock read, which could not be replayed. Single steps would be surer, but kill it if the recorder dies.
     */
    private void stopInSafePlace(Tracee tracee) {
        long longestSleepNs = seized.size() > 1 ? LONGEST_STALL_NS : Long.MAX_VALUE;
        TraceeState.Stopped stop = Stops.awaitInterrupt(tracee, longestSleepNs);
        UserRegisters registers = stop.thread().registers();
        long stoppedNs = System.nanoTime();
        while (!Stops.isGroupStop(stop) && isWorthANudge(registers)) {
            // On a busy machine, a thread gets no core during a short nudge.
            long nudgeNs = Math.max(NUDGE_NS, isInAgent(registers) ? (System.nanoTime() - stoppedNs) / 4 : 0);
            stop.thread().resume(Tracee.Resume.FREELY, 0);
            LockSupport.parkNanos(nudgeNs);
            tracee.interrupt();
            stop = Stops.awaitInterrupt(tracee, longestSleepNs);
            registers = stop.thread().registers();
        }
        if (isInAgent(registers)) {
            throw new ForensicsException("thread " + tracee.tid() + " has not left its last agent yet. Try again.");
        }
        Optional<CutCall> call = ResumePoint.callOf(tracee.tid(), registers, sleepTimes, memory);
        call.ifPresent(cut -> cutCalls.put(tracee.tid(), cut));
        if (!registers.is64Bit()) {
            throw new ForensicsException("thread " + tracee.tid() + " runs 32-bit code, which cannot be recorded.");
        }
        Tracee.Rseq rseq = stop.thread()
                .rseq()
                .orElseThrow(() -> new ForensicsException(
                        "attaching needs Linux 5.13 or later. Start the service with `forensics run` instead."));
        threads.add(new StoppedThread(
                stop.thread(), ResumePoint.of(registers, call, rseq, memory), rseq, registers.gsBase()));
    }

    /** A thread that stays in its agent costs the attach, so it gets longer. Both limits are for all threads together. */
    private boolean isWorthANudge(UserRegisters registers) {
        if (isInAgent(registers)) {
            return System.nanoTime() - startedNs < LONGEST_STALL_NS;
        }
        return vdso.contains(registers.program().pc())
                && registers.callNumber() < 0
                && System.nanoTime() - startedNs < LONGEST_NUDGING_NS;
    }

    public List<MapsEntry> maps() {
        return maps;
    }

    public List<StoppedThread> threads() {
        return threads;
    }

    /** A process that has never had an agent has no trampolines. */
    private OptionalLong installResumeStub() {
        OptionalLong address = ResidentCode.install(memory, ResumeStub.code());
        return address.isPresent() ? address : StubSite.installResumeStub(memory);
    }

    /** Sees to the rest of a call that the stop has cut short, whether or not the thread has been sent to the agent. */
    private void resumeCall(StoppedTracee tracee) {
        UserRegisters now = tracee.registers();
        Optional<CutCall> call = Optional.ofNullable(cutCalls.get(tracee.tid()))
                .or(() ->
                        isInAgent(now) ? Optional.empty() : ResumePoint.callOf(tracee.tid(), now, sleepTimes, memory));
        if (now.program().pc() == Abi.THREAD_ENTRY) {
            call.ifPresent(cut -> cut.leaveTo(memory, now.gsBase(), resumeStub.resume(cut)));
        } else if (call.isPresent() && call.get().program().equals(now.program())) {
            NativeCalls.resume(tracee, call.get(), resumeStub);
        }
    }

    @Override
    public void close() {
        for (Tracee tracee : seized.values()) {
            try {
                StoppedTracee thread = tracee.ifStopped().orElseGet(() -> {
                    tracee.interrupt();
                    return Stops.awaitInterrupt(tracee, 0).thread();
                });
                resumeCall(thread);
                thread.detach(0);
            } catch (ForensicsException goneOrStuck) {
                LateStoppers.add(tracee);
            }
        }
        memory.close();
        thaw.close();
    }
}
