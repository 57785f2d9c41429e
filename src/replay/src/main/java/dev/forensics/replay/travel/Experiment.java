package dev.forensics.replay.travel;

import dev.forensics.linux.ForensicsException;
import dev.forensics.linux.abi.Signals;
import dev.forensics.linux.cpu.Registers;
import dev.forensics.linux.sys.Kernel;
import dev.forensics.replay.process.ReplayProcess;
import dev.forensics.replay.process.ReplayThread;
import dev.forensics.replay.process.Shell.Arrival;
import dev.forensics.replay.process.Stop;
import dev.forensics.trace.checkpoint.Mapping;
import dev.forensics.trace.checkpoint.ThreadImage;
import java.util.Arrays;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;

/** A throw-away copy of a process, which has left the recording. One thread runs at a time, on a {@link MakeshiftKernel}. */
public final class Experiment implements ProgramState, AutoCloseable {
    private static final int MOST_CALLS = 10_000;

    private final Machine machine;
    private final ReplayProcess process;
    private boolean isClosed;

    Experiment(Machine machine) {
        this.machine = machine;
        this.process = machine.process();
    }

    @Override
    public List<ThreadImage> threads() {
        return machine.threads();
    }

    @Override
    public byte[] read(long address, int length) {
        return machine.code().read(address, length);
    }

    @Override
    public List<Mapping> mappings() {
        return List.copyOf(process.space().mappings());
    }

    /** False if not all of it is mapped. */
    public boolean write(long address, byte[] bytes) {
        boolean isMapped = read(address, bytes.length).length == bytes.length;
        if (isMapped) {
            process.space().write(address, bytes);
        }
        return isMapped;
    }

    public void setRegisters(ThreadImage thread) {
        process.putThread(thread);
    }

    /** Runs to a breakpoint or a fault. A thread that tries to exit, or keeps making calls, gets SIGSYS. */
    public TravelStop run(int tid, Set<Long> breakpoints, boolean isOneStep, Consumer<byte[]> output) {
        ReplayThread thread =
                process.thread(tid).orElseThrow(() -> new ForensicsException("there is no thread " + tid));
        for (int calls = 0; calls < MOST_CALLS; calls++) {
            Arrival arrival = runToStop(thread, breakpoints, isOneStep);
            Registers registers = arrival.registers();
            thread.moveTo(registers, false);
            if (arrival.stop() instanceof Stop.Signalled stop) {
                if (!isOneStep && breakpoints.contains(registers.pc())) {
                    return new TravelStop.Breakpoint(registers.pc());
                }
                if (stop.signal() == Signals.SIGSTOP) {
                    return new TravelStop.Interrupted();
                }
                if (Stepper.isDone(arrival)) {
                    return new TravelStop.Stepped();
                }
                if (!removeTrap(registers.pc())) {
                    return new TravelStop.Signal(stop.signal(), stop.code(), stop.address(), false);
                }
            } else if (!new MakeshiftKernel(machine, tid, output).answer(registers)) {
                break;
            } else if (isOneStep) {
                return new TravelStop.Stepped();
            }
        }
        return new TravelStop.Signal(Signals.SIGSYS, 0, 0, false);
    }

    private Arrival runToStop(ReplayThread thread, Set<Long> breakpoints, boolean isOneStep) {
        try (ArmedTraps traps = new ArmedTraps(machine, List.of())) {
            Stepper stepper = new Stepper(process, thread, machine.code(), traps, arrival -> false);
            if (isOneStep) {
                return stepper.step(thread.registers());
            }
            traps.addBreakpoints(breakpoints);
            traps.installSites();
            Arrival arrival = stepper.run(thread.registers(), false);
            Site trapped = traps.trappedAt(arrival);
            if (trapped != null) {
                arrival.registers().set(Registers.RIP, trapped.pc);
            }
            return arrival;
        }
    }

    /** Instructions that read the outside world may do so here. */
    private boolean removeTrap(long pc) {
        byte[] original = read(pc, 2);
        return process.hasTrapAt(pc)
                && !Arrays.equals(original, process.memory().read(pc, 2))
                && write(pc, original);
    }

    /** Ends the present run, or else the next. Any thread may call it. */
    public synchronized void interrupt() {
        if (!isClosed) {
            Kernel.call(Kernel.Call.KILL, process.shell().tracee().tid(), Signals.SIGSTOP);
        }
    }

    @Override
    public synchronized void close() {
        isClosed = true;
        machine.close();
    }
}
