package dev.forensics.record.inject;

import dev.forensics.agent.Abi;
import dev.forensics.linux.ForensicsException;
import dev.forensics.linux.abi.Errno;
import dev.forensics.linux.cpu.Registers;
import dev.forensics.linux.proc.ProcFiles;
import dev.forensics.linux.ptrace.Tracee;
import dev.forensics.linux.ptrace.TraceeState;
import dev.forensics.linux.ptrace.UserRegisters;
import dev.forensics.record.inject.Injector.StoppedThread;
import dev.forensics.trace.syscall.SyscallNumbers;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** A running process with all its threads held in ptrace stops, for an attach. */
public final class StoppedProcess implements AutoCloseable {
    private static final int SYSCALL_INSTRUCTION_BYTES = 2;
    /** ERESTARTSYS, ERESTARTNOINTR, ERESTARTNOHAND and ERESTART_RESTARTBLOCK. */
    private static final Set<Long> RESTART_RESULTS = Set.of(-512L, -513L, -514L, -516L);

    private final ThawTimer thaw = new ThawTimer();
    private final Map<Integer, Tracee> seized = new LinkedHashMap<>();
    private final List<StoppedThread> threads = new ArrayList<>();

    public StoppedProcess(int pid) {
        try {
            while (stopNewThreads(pid)) {
                if (seized.size() > Abi.MAX_THREADS) {
                    throw new ForensicsException("process " + pid + " has more than " + Abi.MAX_THREADS + " threads.");
                }
            }
            if (threads.isEmpty()) {
                throw new ForensicsException("process " + pid + " is not running. Check the pid.");
            }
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
            long result = tracee.seize(Tracee.OPTION_MARK_CALLS);
            if (result == 0) {
                seized.put(tid, tracee);
                found.add(tracee);
                tracee.interrupt();
            } else if (result != -Errno.ESRCH && !isEnding(tid)) {
                throw ExecWatch.refusal(pid, result);
            }
        }
        found.forEach(this::awaitStop);
        return !found.isEmpty();
    }

    private static boolean isEnding(int tid) {
        List<String> state = ProcFiles.field(tid, "status", "State");
        return state.isEmpty() || state.get(0).equals("Z") || state.get(0).equals("X");
    }

    private void awaitStop(Tracee tracee) {
        while (Stops.await(tracee) instanceof TraceeState.AtSignal pending) {
            // Any stop uses up the request to stop.
            tracee.interrupt();
            tracee.resume(Tracee.Resume.FREELY, pending.signal());
        }
        UserRegisters registers = tracee.registers();
        if (!registers.is64Bit()) {
            throw new ForensicsException("thread " + tracee.tid() + " runs 32-bit code, which cannot be recorded.");
        }
        if (registers.gsBase() != 0) {
            throw new ForensicsException("thread " + tracee.tid() + " uses the GS register, which the agent needs.");
        }
        Tracee.Rseq rseq = tracee.rseq()
                .orElseThrow(() -> new ForensicsException(
                        "attaching needs Linux 5.13 or later. Start the service with `forensics run` instead."));
        threads.add(new StoppedThread(tracee, rewindInterruptedCall(registers), rseq));
    }

    /** The stop has cut a blocking call short. It starts again, and so goes through the agent. */
    private static Registers rewindInterruptedCall(UserRegisters stopped) {
        Registers registers = stopped.program();
        long result = registers.get(Registers.RAX);
        long number = stopped.callNumber();
        if (number >= 0
                && (RESTART_RESULTS.contains(result) || (result == -Errno.EINTR && number != SyscallNumbers.CLOSE))) {
            registers.set(Registers.RAX, number).set(Registers.RIP, registers.pc() - SYSCALL_INSTRUCTION_BYTES);
        }
        return registers;
    }

    public List<StoppedThread> threads() {
        return threads;
    }

    /** After a failed attach: makes the calls that the stop interrupted start again rather than fail. */
    public void restartCalls() {
        for (StoppedThread thread : threads) {
            UserRegisters now = thread.tracee().registers();
            if (now.program().get(Registers.RAX) == -Errno.EINTR
                    && now.program().pc() == thread.registers().pc() + SYSCALL_INSTRUCTION_BYTES) {
                thread.tracee().setRegisters(thread.registers(), 0);
            }
        }
    }

    @Override
    public void close() {
        seized.values().forEach(Stops::release);
        thaw.close();
    }
}
