package dev.forensics.debug.probe;

import dev.forensics.debug.travel.RunningProgram;
import dev.forensics.linux.abi.Signals;
import dev.forensics.linux.proc.PidHandle;
import dev.forensics.linux.sys.CpuClock;
import dev.forensics.replay.process.ReplayProcess;
import dev.forensics.replay.process.SandboxedTracee.Arrival;
import dev.forensics.replay.process.Stop;
import dev.forensics.replay.stream.IncidentStreams;
import java.time.Duration;
import java.util.OptionalLong;
import java.util.Timer;
import java.util.TimerTask;

/** Shows a replayed process each time that it has used so much more CPU time, unless that went into the replay itself. */
public final class TimeWatch extends StackWatch implements AutoCloseable {
    private final Timer timer = new Timer("sampler", true);
    private final PidHandle handle;
    private final CpuClock clock;
    private final long periodNs;
    private long dueNs;
    private boolean isClosed;

    public TimeWatch(IncidentStreams recording, ReplayProcess process, Duration period, Observer observer) {
        super(recording, process, observer);
        handle = PidHandle.open(process.tracee().pid());
        clock = CpuClock.ofProcess(process.tracee().pid());
        periodNs = period.toNanos();
        dueNs = clock.nowNs() + periodNs;
        timer.schedule(
                new TimerTask() {
                    @Override
                    public void run() {
                        interruptIfDue();
                    }
                },
                1,
                1);
    }

    private synchronized void interruptIfDue() {
        long nowNs = clock.nowNs();
        if (!isClosed && nowNs >= dueNs) {
            dueNs = Math.max(dueNs + periodNs, nowNs);
            handle.signal(Signals.SIGPROF);
        }
    }

    @Override
    public boolean absorbs(Arrival arrival) {
        if (!(arrival.stop() instanceof Stop.Signalled stop) || stop.signal() != Signals.SIGPROF) {
            return false;
        }
        long pc = arrival.registers().pc();
        if (!RunningProgram.isAgent(pc)) {
            // The search for a preemption moves the very loop that spins into a probe.
            process.probes().stream()
                    .filter(probe -> probe.contains(pc))
                    .findAny()
                    .map(probe -> probe.placeOfStackAt(pc))
                    .orElse(OptionalLong.of(pc))
                    .ifPresent(place -> show(arrival.registers().copy().setPc(place)));
        }
        return true;
    }

    @Override
    public synchronized void close() {
        isClosed = true;
        timer.cancel();
        handle.close();
    }
}
