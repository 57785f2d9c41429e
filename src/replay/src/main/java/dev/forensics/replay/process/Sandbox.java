package dev.forensics.replay.process;

import dev.forensics.agent.Abi;
import dev.forensics.agent.Binaries;
import dev.forensics.linux.ForensicsException;
import dev.forensics.linux.abi.Signals;
import dev.forensics.linux.proc.MapsEntry;
import dev.forensics.linux.sys.Descriptor;
import dev.forensics.linux.sys.Kernel.Call;
import dev.forensics.linux.sys.Spawner;
import dev.forensics.trace.incident.IncidentFile;
import dev.forensics.x86.ptrace.Tracee;
import dev.forensics.x86.ptrace.TraceeState;
import java.util.List;
import java.util.Map;

/**
 * The source of replay processes: an empty one, from which all others are forked, so that they inherit its seccomp filter,
 * its feed, the mapped files and its pool of shared memory. It and they belong to the Java thread that made it.
 */
public final class Sandbox implements AutoCloseable {
    private final SandboxedTracee empty;
    private final SharedPool pool = new SharedPool();
    private final Feed feed;
    private final Watchdog watchdog;
    private final UnpackedFiles files;

    /** {@code longestRunNs} is how long replayed code may run without reaching its next event. */
    public Sandbox(IncidentFile incident, long longestRunNs) {
        this.files = new UnpackedFiles(incident);
        Tracee tracee;
        try (Descriptor executable = Spawner.executable("forensics-replay", Binaries.REPLAYER.read());
                Descriptor shared = Descriptor.memoryFile("forensics-feed", Abi.FEED_SIZE);
                Descriptor readable = files.openForReading()) {
            feed = new Feed(shared);
            tracee = new Tracee(Spawner.spawn(
                    executable,
                    List.of("forensics-replay"),
                    List.of(),
                    Map.of(
                            Abi.FEED_DESCRIPTOR, shared.number(),
                            Abi.FILES_DESCRIPTOR, readable.number(),
                            Abi.POOL_DESCRIPTOR, pool.descriptor()),
                    null));
        }
        if (!(tracee.await() instanceof TraceeState.AtSignal start) || start.signal() != Signals.SIGTRAP) {
            feed.close();
            files.close();
            pool.close();
            throw new ForensicsException("cannot set up the replay sandbox: it needs ptrace and seccomp filters."
                    + " In a container, add CAP_SYS_PTRACE; under a debugger or strace -f, run it directly.");
        }
        start.thread()
                .setOptions(Tracee.OPTION_MARK_CALLS
                        | Tracee.OPTION_TRACE_FORK
                        | Tracee.OPTION_TRACE_SECCOMP
                        | Tracee.OPTION_KILL_ON_EXIT);
        this.watchdog = new Watchdog(longestRunNs);
        this.empty = new SandboxedTracee(start.thread(), watchdog);
        for (MapsEntry entry : empty.memory().maps()) {
            if (entry.end() <= Abi.AGENT_START || entry.start() >= Abi.AGENT_END) {
                empty.call(Call.MUNMAP, entry.start(), entry.length());
            }
        }
    }

    public ReplayProcess newProcess(long serial, int pid, SharedObjects objects) {
        SandboxedTracee tracee = empty.fork();
        return new ReplayProcess(serial, pid, tracee, new AddressSpace(tracee, files, objects));
    }

    /** While it is on, replayed code is stopped at once, as if it ran without end. Any thread may call it. */
    public void haltRuns(boolean isWanted) {
        watchdog.haltRuns(isWanted);
    }

    public Feed feed() {
        return feed;
    }

    /** Starts the processes of the run that is in the feed. */
    public FedProcesses start(ThreadSlots slots) {
        return new FedProcesses(slots, feed, watchdog, empty.pid());
    }

    public SharedObjects newObjects() {
        return new SharedObjects(pool);
    }

    @Override
    public void close() {
        empty.close();
        watchdog.close();
        pool.close();
        feed.close();
        files.close();
    }
}
