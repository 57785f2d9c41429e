package dev.forensics.replay.process;

import dev.forensics.agent.Abi;
import dev.forensics.linux.sys.CpuAffinity;
import dev.forensics.replay.process.SandboxedTracee.Arrival;
import dev.forensics.x86.cpu.CallingConvention;
import dev.forensics.x86.cpu.Registers;
import dev.forensics.x86.ptrace.Tracee;
import dev.forensics.x86.ptrace.TraceeState;
import java.util.ArrayList;
import java.util.List;

/**
 * The processes of one run of events, while they play it. They hand the turn to each other, so all are started, and the
 * replayer hears only from one that stops. Closing stops the others, and gives every thread its registers back.
 */
public final class FedProcesses implements AutoCloseable {
    private final ThreadSlots slots;
    private final Feed feed;
    private final Watchdog watchdog;
    private final int sandboxPid;
    private final List<Integer> pids;
    private final List<ReplayProcess> running = new ArrayList<>();
    private ReplayProcess stopped;
    /** Each call uses up an event, unless replayed code has turned the feed back. */
    private int positionAtLastCall = -1;

    FedProcesses(ThreadSlots slots, Feed feed, Watchdog watchdog, int sandboxPid) {
        this.slots = slots;
        this.feed = feed;
        this.watchdog = watchdog;
        this.sandboxPid = sandboxPid;
        this.stopped = slots.processes.get(0);
        this.pids =
                slots.processes.stream().map(process -> process.tracee().pid()).toList();
        slots.writeTo(feed);
        feed.setOn(true);
        if (pids.size() > 1) {
            // Waking a process on another CPU takes several times as long, and only one runs at a time.
            CpuAffinity.gatherHere(pids);
        }
        for (int number = pids.size() - 1; number >= 0; number--) {
            start(slots.processes.get(number), CallingConvention.atEntry(Abi.FEED_ENTRY, number));
        }
    }

    private void start(ReplayProcess process, Registers from) {
        // Waiting for a turn is a real call, so then the sandbox's filter is what stops the program's.
        process.tracee().start(from, pids.size() > 1 ? Tracee.Resume.FREELY : Tracee.Resume.WITHOUT_CALLS);
        running.add(process);
    }

    /** The next stop that is not just a call for the agent to answer, or a stack that has to grow. */
    public Arrival await() {
        while (true) {
            watchdog.watch(pids);
            TraceeState state = Tracee.awaitInGroup(sandboxPid);
            watchdog.rest();
            TraceeState.Stopped stop = SandboxedTracee.requireStopped(state);
            stopped = slots.processes.get(pids.indexOf(stop.thread().tid()));
            running.remove(stopped);
            Arrival arrival = stopped.tracee().arrival(stop);
            if (arrival.stop() instanceof Stop.AtCall && feed.position() > positionAtLastCall) {
                positionAtLastCall = feed.position();
                goOn(CallingConvention.intoCallHandler(arrival.registers(), Abi.SYSCALL_ENTRY));
            } else if (stopped.growsStackFor(arrival)) {
                goOn(arrival.registers());
            } else {
                slots.readLoaded(feed, stopped);
                return arrival;
            }
        }
    }

    /** The one that {@link #await} has heard from. */
    public ReplayProcess stopped() {
        return stopped;
    }

    public void goOn(Registers from) {
        start(stopped, from);
    }

    @Override
    public void close() {
        running.forEach(process -> process.tracee().halt());
        if (pids.size() > 1) {
            CpuAffinity.release(pids);
        }
        feed.setOn(false);
        slots.readFrom(feed);
    }
}
