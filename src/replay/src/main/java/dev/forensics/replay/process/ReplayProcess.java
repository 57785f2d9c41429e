package dev.forensics.replay.process;

import dev.forensics.linux.abi.Signals;
import dev.forensics.linux.proc.ProcessMemory;
import dev.forensics.replay.process.SandboxedTracee.Arrival;
import dev.forensics.trace.checkpoint.ThreadImage;
import dev.forensics.x86.code.Encodings;
import dev.forensics.x86.code.Probe;
import dev.forensics.x86.cpu.Registers;
import dev.forensics.x86.cpu.VectorState;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** A recorded process in replay. One kernel thread plays all its threads in turn. */
public final class ReplayProcess implements AutoCloseable {
    private static final int NOT_MAPPED = 1;

    private final long serial;
    private final int pid;
    private final SandboxedTracee tracee;
    private final AddressSpace space;
    private final Map<Integer, ReplayThread> threads = new LinkedHashMap<>();
    /** Whose vector registers the kernel thread has. */
    @Nullable
    ReplayThread loaded;

    private final List<Probe> probes = new ArrayList<>();
    private RunHook runner;
    private long events;

    ReplayProcess(long serial, int pid, SandboxedTracee tracee, AddressSpace space) {
        this.serial = serial;
        this.pid = pid;
        this.tracee = tracee;
        this.space = space;
        this.runner = tracee::run;
    }

    /** For each {@link #run}. A run of events has its trap handler instead. */
    public void hookRuns(RunHook hook) {
        runner = hook;
    }

    /** The engine's own that are in the code now, which a hook that changes code must heed. The engine keeps the list. */
    public List<Probe> probes() {
        return probes;
    }

    public long serial() {
        return serial;
    }

    public int pid() {
        return pid;
    }

    public SandboxedTracee tracee() {
        return tracee;
    }

    public ProcessMemory memory() {
        return tracee.memory();
    }

    public AddressSpace space() {
        return space;
    }

    /** How many numbered events it has had. */
    public long events() {
        return events;
    }

    public void countEvents(long more) {
        events += more;
    }

    /** Whether the recorder has put a trap in place of the instruction, as it does for one that reads the outside world. */
    public boolean hasTrapAt(long pc) {
        return Encodings.isTrap(memory().read(pc, 1), 0)
                && space.at(pc).filter(mapping -> !mapping.isWritable()).isPresent();
    }

    public Collection<ReplayThread> threads() {
        return threads.values();
    }

    public Optional<ReplayThread> thread(int tid) {
        return Optional.ofNullable(threads.get(tid));
    }

    /** Adds a thread, or replaces all registers of one that exists. */
    public void putThread(ThreadImage image) {
        ReplayThread old = threads.get(image.tid());
        threads.put(image.tid(), new ReplayThread(old == null ? image : image.withName(old.name())));
        loaded = old != null && old.equals(loaded) ? null : loaded;
    }

    void replaceThread(ReplayThread thread) {
        threads.put(thread.tid(), thread);
    }

    /** The one that ran last, or is stopped in a run of events. */
    public ReplayThread runningThread() {
        return Objects.requireNonNull(loaded);
    }

    public void removeThread(int tid) {
        threads.remove(tid);
    }

    public VectorState vectorsOf(ReplayThread thread) {
        return thread.equals(loaded) ? tracee.vectors() : thread.vectors;
    }

    public ThreadImage imageOf(ReplayThread thread) {
        return new ThreadImage(
                thread.tid(),
                thread.name(),
                thread.isAtCall(),
                thread.registers().copy(),
                vectorsOf(thread));
    }

    /** The same memory with no threads. */
    public ReplayProcess fork(long childSerial, int childPid, SharedObjects objects) {
        SandboxedTracee child = tracee.fork();
        return new ReplayProcess(childSerial, childPid, child, space.copyFor(child, objects));
    }

    /** Runs from {@code from} with the thread's vector registers. The thread's own record is left to the caller. */
    public Arrival run(ReplayThread thread, Registers from) {
        return run(thread, from, false, arrival -> false);
    }

    /** A fault below a stack grows it, unless it {@code isExpected}. */
    public Arrival run(ReplayThread thread, Registers from, boolean isOneStep, Predicate<Arrival> isExpected) {
        if (!thread.equals(loaded)) {
            if (loaded != null) {
                loaded.vectors = tracee.vectors();
            }
            tracee.setVectors(thread.vectors);
            loaded = thread;
        }
        Arrival arrival = runner.run(from, isOneStep);
        while (!isExpected.test(arrival) && growsStackFor(arrival)) {
            arrival = runner.run(arrival.registers(), isOneStep);
        }
        return arrival;
    }

    /** Whether a stop was a fault below a stack, which has now grown. */
    boolean growsStackFor(Arrival arrival) {
        return arrival.stop() instanceof Stop.Signalled fault
                && fault.signal() == Signals.SIGSEGV
                && fault.code() == NOT_MAPPED
                && space.growStackTo(fault.address(), arrival.registers().stackPointer());
    }

    @Override
    public void close() {
        tracee.close();
        space.release();
    }
}
