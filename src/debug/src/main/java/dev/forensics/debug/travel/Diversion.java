package dev.forensics.debug.travel;

import dev.forensics.linux.ForensicsException;
import dev.forensics.linux.abi.Signals;
import dev.forensics.linux.sys.Kernel;
import dev.forensics.replay.process.ReplayProcess;
import dev.forensics.replay.process.ReplayThread;
import dev.forensics.replay.process.SandboxedTracee.Arrival;
import dev.forensics.replay.process.Stop;
import dev.forensics.trace.checkpoint.Mapping;
import dev.forensics.trace.checkpoint.ThreadImage;
import dev.forensics.x86.code.Encodings;
import dev.forensics.x86.cpu.Registers;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** A throw-away copy of a process, which has left the recording. One thread runs at a time, on a {@link DiversionKernel}. */
public final class Diversion implements ProgramState, AutoCloseable {
    private static final int MOST_CALLS = 10_000;

    private final PositionedReplay replay;
    private final ReplayProcess process;
    private boolean isClosed;

    private record Outcome(Arrival arrival, @Nullable Watchpoint hit) {}

    Diversion(PositionedReplay replay) {
        this.replay = replay;
        this.process = replay.process();
    }

    @Override
    public List<ThreadImage> threads() {
        return replay.threads();
    }

    @Override
    public byte[] read(long address, int length) {
        return replay.code().read(address, length);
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

    /** Runs to a trap or a fault. A thread that tries to exit, or keeps making calls, gets SIGSYS. */
    public TravelStop run(int tid, Traps traps, boolean isOneStep, Consumer<byte[]> output) {
        ReplayThread thread = threadOf(tid);
        for (int calls = 0; calls < MOST_CALLS; calls++) {
            Outcome outcome = runToStop(thread, traps, isOneStep);
            Arrival arrival = outcome.arrival();
            Registers registers = arrival.registers();
            thread.moveTo(registers, false);
            if (outcome.hit() != null) {
                return new TravelStop.Watch(outcome.hit().address(), TravelStop.Cause.INSTRUCTION, 0);
            }
            if (arrival.stop() instanceof Stop.Signalled stop) {
                if (!isOneStep && traps.breakpoints().contains(registers.pc())) {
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
            } else if (!new DiversionKernel(replay, tid, output).answer(registers)) {
                break;
            } else if (isOneStep) {
                return new TravelStop.Stepped();
            }
        }
        return new TravelStop.Signal(Signals.SIGSYS, 0, 0, false);
    }

    /** Lets a thread run for about so long, and gives it as it is then. Empty if it makes a call or faults first. */
    public Optional<ThreadImage> computeFor(int tid, Duration time) {
        ReplayThread thread = threadOf(tid);
        CompletableFuture.delayedExecutor(time.toNanos(), TimeUnit.NANOSECONDS, Runnable::run)
                .execute(this::interrupt);
        Arrival arrival = process.run(thread, thread.registers());
        thread.moveTo(arrival.registers(), false);
        return arrival.stop() instanceof Stop.Signalled stop && stop.signal() == Signals.SIGSTOP
                ? Optional.of(process.imageOf(thread))
                : Optional.empty();
    }

    private ReplayThread threadOf(int tid) {
        return process.thread(tid).orElseThrow(() -> new ForensicsException("there is no thread " + tid));
    }

    private Outcome runToStop(ReplayThread thread, Traps wanted, boolean isOneStep) {
        try (ArmedTraps traps = new ArmedTraps(replay, wanted.watchpoints())) {
            Stepper stepper = new Stepper(process, thread, replay.code(), traps, arrival -> false);
            if (isOneStep) {
                return new Outcome(stepper.step(thread.registers()), traps.takeHit());
            }
            traps.addBreakpoints(wanted.breakpoints());
            traps.installSites();
            Outcome outcome = new Outcome(stepper.run(thread.registers(), false), traps.takeHit());
            // A write that changes nothing is no hit.
            while (outcome.hit() == null
                    && Stepper.isDone(outcome.arrival())
                    && !wanted.breakpoints()
                            .contains(outcome.arrival().registers().pc())) {
                outcome = new Outcome(stepper.run(outcome.arrival().registers(), false), traps.takeHit());
            }
            BreakpointSite trapped = traps.trappedAt(outcome.arrival());
            if (trapped != null) {
                outcome.arrival().registers().setPc(trapped.pc);
            }
            return outcome;
        }
    }

    /** Instructions that read the outside world may do so here. */
    private boolean removeTrap(long pc) {
        byte[] original = read(pc, Encodings.TRAP_BYTES);
        return process.hasTrapAt(pc)
                && !Arrays.equals(original, process.memory().read(pc, Encodings.TRAP_BYTES))
                && write(pc, original);
    }

    /** Ends the present run, or else the next. Any thread may call it. */
    public synchronized void interrupt() {
        if (!isClosed) {
            Kernel.call(Kernel.Call.KILL, process.tracee().pid(), Signals.SIGSTOP);
        }
    }

    @Override
    public synchronized void close() {
        isClosed = true;
        replay.close();
    }
}
