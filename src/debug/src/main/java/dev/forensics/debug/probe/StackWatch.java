package dev.forensics.debug.probe;

import dev.forensics.agent.Abi;
import dev.forensics.debug.travel.RunningProgram;
import dev.forensics.replay.process.ReplayProcess;
import dev.forensics.replay.process.SandboxedTracee.Arrival;
import dev.forensics.replay.stream.IncidentStreams;
import dev.forensics.trace.checkpoint.ThreadImage;
import dev.forensics.x86.cpu.Registers;

/** A watch that stops a process now and then, in order to show where its running thread is. */
public abstract class StackWatch implements ProcessWatch {
    /** Is shown one moment, which ends when it returns. It may throw in order to end the replay. */
    public interface Observer {
        void see(RunningProgram program, ThreadImage thread);
    }

    final ReplayProcess process;
    private final IncidentStreams recording;
    private final Observer observer;

    StackWatch(IncidentStreams recording, ReplayProcess process, Observer observer) {
        this.recording = recording;
        this.process = process;
        this.observer = observer;
    }

    /** A thread in the agent is shown at the call that is being answered. */
    final void show(Registers stopped) {
        Registers registers = RunningProgram.isAgent(stopped.pc())
                ? Registers.read(process.memory().readBuffer(Abi.DATA_START, Registers.BYTES))
                : stopped;
        ThreadImage own = process.imageOf(process.runningThread());
        observer.see(
                new RunningProgram(recording, process),
                new ThreadImage(own.tid(), own.name(), false, registers, own.vectors()));
    }

    @Override
    public Arrival run(Registers from, boolean isOneStep) {
        return runPastOwnStops(process, from, isOneStep);
    }
}
