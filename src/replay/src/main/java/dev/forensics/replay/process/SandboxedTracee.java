package dev.forensics.replay.process;

import dev.forensics.agent.Abi;
import dev.forensics.linux.ForensicsException;
import dev.forensics.linux.abi.Signals;
import dev.forensics.linux.proc.ProcessMemory;
import dev.forensics.linux.sys.Kernel;
import dev.forensics.linux.sys.Kernel.Call;
import dev.forensics.x86.code.Encodings;
import dev.forensics.x86.cpu.CallingConvention;
import dev.forensics.x86.cpu.Registers;
import dev.forensics.x86.cpu.VectorState;
import dev.forensics.x86.ptrace.DebugRegisters;
import dev.forensics.x86.ptrace.StoppedTracee;
import dev.forensics.x86.ptrace.Tracee;
import dev.forensics.x86.ptrace.TraceeState;
import dev.forensics.x86.ptrace.UserRegisters;
import java.nio.ByteBuffer;
import java.util.List;

/** A real process in the sandbox, which is stopped whenever one of these methods is not running. */
public final class SandboxedTracee implements AutoCloseable {
    /** The child becomes this JVM's, to be reaped by it. */
    private static final long CLONE_AS_SIBLING = 0x8000 | Signals.SIGCHLD;

    private final StoppedTracee tracee;
    private final ProcessMemory memory;
    private final Watchdog watchdog;
    private final DebugRegisters debugRegisters;
    private boolean isGone;

    /** Where a run ended. At a call, the registers hold its number. */
    public record Arrival(Stop stop, Registers registers) {}

    SandboxedTracee(StoppedTracee tracee, Watchdog watchdog) {
        this.tracee = tracee;
        this.watchdog = watchdog;
        this.debugRegisters = new DebugRegisters(tracee);
        this.memory = ProcessMemory.ofStoppedTracee(tracee.tid());
    }

    public int pid() {
        return tracee.tid();
    }

    VectorState vectors() {
        return tracee.vectors();
    }

    void setVectors(VectorState vectors) {
        tracee.setVectors(vectors);
    }

    public ProcessMemory memory() {
        return memory;
    }

    public long longestRunNs() {
        return watchdog.limitNs();
    }

    /** Runs replayed code, none of whose system calls is executed. */
    public Arrival run(Registers from, boolean isOneStep) {
        start(from, isOneStep ? Tracee.Resume.ONE_STEP_WITHOUT_CALLS : Tracee.Resume.WITHOUT_CALLS);
        watchdog.watch(List.of(pid()));
        TraceeState.Stopped state = await();
        watchdog.rest();
        return arrival(state);
    }

    void start(Registers from, Tracee.Resume how) {
        tracee.setRegisters(from, 0);
        tracee.resume(how, 0);
    }

    Arrival arrival(TraceeState.Stopped state) {
        UserRegisters stopped = tracee.registers();
        Registers registers = stopped.program();
        if (state instanceof TraceeState.AtSignal at) {
            if (at.signal() == Signals.SIGTRAP && Encodings.breakpointBefore(registers.pc()) == Abi.FEED_TRAP) {
                return new Arrival(
                        new Stop.FeedStopped(), registers.setPc(CallingConvention.returnOfCallHandler(registers)));
            }
            ByteBuffer info = tracee.signalInfo();
            if (at.signal() != Signals.SIGSYS) {
                return new Arrival(new Stop.Signalled(at.signal(), info.getInt(8), info.getLong(16)), registers);
            }
        }
        return new Arrival(new Stop.AtCall((int) stopped.callNumber()), registers.setCallNumber(stopped.callNumber()));
    }

    private TraceeState.Stopped await() {
        TraceeState state = new Tracee(pid()).await();
        isGone = state instanceof TraceeState.Gone;
        return requireStopped(state);
    }

    /** For one that was started, and has not been seen to stop. */
    void halt() {
        if (poll() instanceof TraceeState.Running) {
            Kernel.call(Call.KILL, pid(), Signals.SIGSTOP);
            isGone = new Tracee(pid()).await() instanceof TraceeState.Gone;
        }
    }

    /** A wait for any process of the sandbox may have reaped this one, whose id is then not ours to signal. */
    private TraceeState poll() {
        TraceeState state = new Tracee(pid()).poll();
        isGone = state instanceof TraceeState.Gone;
        return state;
    }

    static TraceeState.Stopped requireStopped(TraceeState state) {
        if (state instanceof TraceeState.Stopped stopped) {
            return stopped;
        }
        throw new ForensicsException(
                "the replay process was killed, by its sandbox or for want of memory. Try a machine with more memory.");
    }

    /** Makes a call on the replayer's behalf. It leaves the integer registers changed. */
    public long call(Call call, long... arguments) {
        Registers registers = new Registers().setPc(Abi.SYSCALL_GADGET).setCallNumber(call.number());
        for (int i = 0; i < arguments.length; i++) {
            registers.setCallArgument(i, arguments[i]);
        }
        tracee.setRegisters(registers, 0);
        do {
            // The filter asks first, a fork reports itself, and a late stop from the watchdog is dropped.
            tracee.resume(Tracee.Resume.FREELY, 0);
        } while (await().pendingSignal() != Signals.SIGTRAP);
        return tracee.registers().program().callResult();
    }

    /** A copy of the memory and the vector registers, without the breakpoints. */
    public SandboxedTracee fork() {
        Tracee child = new Tracee(
                (int) Kernel.require(call(Call.CLONE, CLONE_AS_SIBLING, 0, 0, 0, 0), "fork a replay process"));
        return new SandboxedTracee(requireStopped(child.await()).thread(), watchdog);
    }

    public DebugRegisters debugRegisters() {
        return debugRegisters;
    }

    public void unwatchAll() {
        if (!isGone) {
            debugRegisters.clear();
        }
    }

    @Override
    public void close() {
        if (!isGone && !(poll() instanceof TraceeState.Gone)) {
            Kernel.call(Call.KILL, tracee.tid(), Signals.SIGKILL);
            while (!isGone) {
                isGone = new Tracee(tracee.tid()).await() instanceof TraceeState.Gone;
            }
        }
        memory.close();
    }
}
