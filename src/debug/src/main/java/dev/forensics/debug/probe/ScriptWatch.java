package dev.forensics.debug.probe;

import static dev.forensics.debug.probe.ProbeProgram.MEMORY;

import dev.forensics.debug.travel.RunningProgram;
import dev.forensics.linux.ForensicsException;
import dev.forensics.linux.abi.Signals;
import dev.forensics.linux.proc.ProcessMemory;
import dev.forensics.replay.process.Diverged;
import dev.forensics.replay.process.ReplayProcess;
import dev.forensics.replay.process.ReplayThread;
import dev.forensics.replay.process.SandboxedTracee.Arrival;
import dev.forensics.replay.process.Stop;
import dev.forensics.replay.stream.IncidentStreams;
import dev.forensics.trace.checkpoint.Mapping;
import dev.forensics.trace.event.Event;
import dev.forensics.x86.code.Detour;
import dev.forensics.x86.code.Encodings;
import dev.forensics.x86.cpu.Registers;
import java.nio.BufferUnderflowException;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Runs a {@link ProbeProgram} in one process, and keeps its stops from the engine. */
public final class ScriptWatch implements ProcessWatch {
    private static final int MOST_INTERRUPTED = 64;

    private final IncidentStreams recording;
    private final ReplayProcess process;
    private final ProcessMemory memory;
    private final ReplayClock clock;
    private final ProbeProgram program;
    private final DetouredCode code;
    /** Threads whose instruction has faulted after its hit was logged, and that will try it again. */
    private final Deque<Registers> interrupted = new ArrayDeque<>();

    private List<Mapping> mappedCode = List.of();
    private Map<Long, Long> sites = Map.of();
    private boolean mayHaveOtherCode = true;
    private boolean hasNewRewrites;
    private int loadedBytes;

    public ScriptWatch(IncidentStreams recording, ReplayProcess process, ReplayClock clock, ProbeProgram program) {
        this.recording = recording;
        this.process = process;
        this.memory = process.memory();
        this.clock = clock;
        this.program = program;
        this.code = new DetouredCode(process, MEMORY);
    }

    @Override
    public void beforeRun(ReplayThread thread) {
        if (prepare()) {
            skipLoggedHit(thread.registers());
        }
    }

    @Override
    public void standBack() {
        code.takeOut();
    }

    @Override
    public void changed(Event event) {
        mayHaveOtherCode = true;
        hasNewRewrites |= event instanceof Event.Memory;
        code.checkPads();
    }

    private void followCode() {
        mayHaveOtherCode = false;
        List<Mapping> present = process.space().mappings().stream()
                .filter(mapping -> mapping.kind() == Mapping.Kind.FILE && mapping.isExecutable())
                .toList();
        if (!present.equals(mappedCode) || (hasNewRewrites && !sites.isEmpty())) {
            mappedCode = present;
            hasNewRewrites = false;
            RunningProgram state = new RunningProgram(recording, process);
            sites = program.sites(state);
            code.setSites(sites, state.rewritesBypassing(sites.keySet()));
        }
        if (!sites.isEmpty() && loadedBytes < program.script().length()) {
            if (loadedBytes == 0 && !PadSpace.map(process, MEMORY.start(), MEMORY.end())) {
                throw new ForensicsException("this machine cannot map the memory for a probe");
            }
            byte[] script = program.script().code();
            memory.write(MEMORY.start(), script);
            loadedBytes = script.length;
        }
    }

    /** Puts the detours in, and returns whether there are any. */
    private boolean prepare() {
        if (mayHaveOtherCode) {
            followCode();
        }
        code.putIn();
        return !sites.isEmpty();
    }

    private Registers skipLoggedHit(Registers registers) {
        if (interrupted.removeIf(registers::hasSamePcAndGeneral)) {
            code.at(registers.pc()).ifPresent(detour -> registers.setPc(detour.copy()));
        }
        return registers;
    }

    @Override
    public Arrival run(Registers from, boolean isOneStep) {
        if (!prepare()) {
            return process.tracee().run(from, isOneStep);
        }
        Registers start = skipLoggedHit(from.copy());
        if (isOneStep) {
            code.at(start.pc()).ifPresent(detour -> runUpToCopy(start, detour));
            code.takeOut();
            return process.tracee().run(from, true);
        }
        Arrival arrival = runPastOwnStops(process, start, false);
        code.withCopyAt(arrival.registers().pc()).ifPresent(detour -> {
            interrupted.addLast(
                    arrival.registers().setPc(detour.patch().position()).copy());
            if (interrupted.size() > MOST_INTERRUPTED) {
                interrupted.removeFirst();
            }
        });
        code.takeOut();
        return arrival;
    }

    private void runUpToCopy(Registers from, Detour detour) {
        memory.write(detour.copy(), Encodings.breakpoint());
        runPastOwnStops(process, from.copy().setPc(detour.pad()), false);
        memory.write(detour.pad(), detour.code());
    }

    @Override
    public boolean absorbs(Arrival arrival) {
        Registers registers = arrival.registers();
        if (!(arrival.stop() instanceof Stop.Signalled stop) || stop.signal() == Signals.SIGSTOP) {
            return false;
        }
        boolean isBreakpoint = stop.signal() == Signals.SIGTRAP && stop.code() == Stop.Signalled.FROM_KERNEL;
        if (!MEMORY.isCode(registers.pc())) {
            Optional<Detour> trapped = code.at(Encodings.breakpointBefore(registers.pc()))
                    .filter(detour -> isBreakpoint && detour.isBreakpoint());
            trapped.ifPresent(detour -> registers.setPc(detour.pad()));
            return trapped.isPresent();
        } else if (isBreakpoint) {
            serve();
        } else {
            registers.setPc(program.script().failure());
        }
        return true;
    }

    private void serve() {
        played();
        long question = memory.readLong(MEMORY.question());
        if (question != 0) {
            program.answer(question, new RunningProgram(recording, process), memory);
        }
    }

    @Override
    public void played() {
        long length = loadedBytes == 0 ? 0 : memory.readLong(MEMORY.logLength());
        if (length == 0) {
            return;
        }
        memory.writeLong(MEMORY.logLength(), 0);
        try {
            ByteBuffer log =
                    memory.readBuffer(MEMORY.log(), (int) Math.max(0, Math.min(length, MEMORY.end() - MEMORY.log())));
            while (log.hasRemaining()) {
                clock.advanceTo(log.getLong());
                program.read(log, process.pid(), clock);
            }
        } catch (BufferUnderflowException | IndexOutOfBoundsException damage) {
            throw new Diverged(MEMORY.log(), "the program has written over the probe's log");
        }
    }
}
