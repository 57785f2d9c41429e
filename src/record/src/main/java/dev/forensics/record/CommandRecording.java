package dev.forensics.record;

import dev.forensics.agent.Binaries;
import dev.forensics.linux.ForensicsException;
import dev.forensics.linux.abi.Signals;
import dev.forensics.linux.proc.PidHandle;
import dev.forensics.linux.proc.ProcFiles;
import dev.forensics.linux.sys.Descriptor;
import dev.forensics.linux.sys.Kernel;
import dev.forensics.linux.sys.Kernel.Call;
import dev.forensics.linux.sys.NativeBuffer;
import dev.forensics.linux.sys.Spawner;
import dev.forensics.record.api.RecorderListener;
import dev.forensics.record.api.RecordingOptions;
import dev.forensics.trace.manifest.Manifest;
import dev.forensics.trace.manifest.Manifest.End;
import dev.forensics.trace.manifest.Manifest.ProcessInfo;
import dev.forensics.trace.manifest.Manifest.Trigger;
import dev.forensics.trace.ring.Ring;
import dev.forensics.x86.ptrace.Tracee;
import dev.forensics.x86.ptrace.TraceeState;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Starts a command as a child of this JVM, and records it and its children until the last of them has ended. */
public final class CommandRecording implements AutoCloseable {
    private static final int HANDSHAKE_TIMEOUT_MS = 30_000;
    private static final int SIGNAL_EXIT_BASE = 128;
    private static final int ENDS_REMEMBERED = 4096;
    private static final long LOOK_INTERVAL_MS = 100;

    /** The recorder reports the command's end, so this is only for a report that gets lost. */
    private static final long LOOK_WHILE_RUNNING_MS = 2000;

    /** A daemon that fails to start mostly does so at once. */
    private static final int LOOKS_AT_DAEMONS = 10;

    /**
     * Arguments and environment hold one byte a character (see {@link Spawner#BYTES}).
     *
     * @param descriptors the child's numbers, and this JVM's descriptors that they get; 0 to 2 are inherited if absent
     */
    public record Command(
            List<String> arguments,
            List<String> environment,
            Map<Integer, Integer> descriptors,
            @Nullable String directory) {}

    private final Path ringDirectory;
    private final ServiceRecorder recorder;
    private final CompletableFuture<Boolean> allEnded = new CompletableFuture<>();
    private final CompletableFuture<Boolean> waitIsOver = allEnded.copy();
    private final CompletableFuture<Boolean> commandEnded = new CompletableFuture<>();
    private final Consumer<String> warnings;
    private final Deque<Integer> endedPids = new ArrayDeque<>();
    private final List<String> session = sessionOf((int) ProcessHandle.current().pid());
    private volatile String startFailure = "";
    private final AtomicReference<Trigger> crash = new AtomicReference<>(Trigger.SNAPSHOT);
    private final AtomicReference<Trigger> rootEnd = new AtomicReference<>(Trigger.SNAPSHOT);
    private volatile int pid;
    private volatile @Nullable PidHandle child;
    private int exitStatus = -1;

    /** The ring's directory is created, and deleted by {@link #close}. The program waits for a slow recorder. */
    public CommandRecording(String name, Path ringDirectory, RecordingOptions options, Consumer<String> warnings) {
        this.ringDirectory = ringDirectory;
        this.warnings = warnings;
        this.recorder =
                ServiceRecorder.open(name, ringDirectory, options.waitsForRecorder(true), new RecorderListener() {
                    @Override
                    public void processEnded(ProcessInfo process) {
                        noteEnd(process);
                    }

                    @Override
                    public void allEnded() {
                        allEnded.complete(true);
                    }

                    @Override
                    public void warned(String text) {
                        warnings.accept(text);
                    }
                });
    }

    private void noteEnd(ProcessInfo process) {
        synchronized (endedPids) {
            endedPids.add(process.pid());
            if (endedPids.size() > ENDS_REMEMBERED) {
                endedPids.remove();
            }
        }
        if (process.pid() == pid) {
            commandEnded.complete(true);
        }
        End end = process.end();
        if (end == null || end.kind().equals(End.UNRECORDED)) {
            return;
        }
        Trigger trigger = new Trigger(end.kind(), process.serial());
        boolean isSignal = end.kind().equals(End.SIGNAL);
        if (process.pid() == pid) {
            rootEnd.compareAndSet(Trigger.SNAPSHOT, trigger);
        }
        if (isSignal && Signals.isFault(end.code())) {
            crash.compareAndSet(Trigger.SNAPSHOT, trigger);
        }
    }

    /** If recording cannot start, this or {@link #awaitEnd} fails, and the command has not run. */
    public void start(Command command) {
        start(command, () -> {});
    }

    /** {@code beforeExec} runs when the command's process exists, and has yet to become the command. */
    public void start(Command command, Runnable beforeExec) {
        List<Descriptor> sockets = Spawner.socketPair();
        try (Descriptor ours = sockets.get(0)) {
            try (Descriptor theirs = sockets.get(1);
                    Descriptor launcher = Spawner.executable("forensics-launch", Binaries.LAUNCHER.read())) {
                Map<Integer, Integer> descriptors = new HashMap<>(command.descriptors);
                String kept = descriptors.keySet().stream().map(String::valueOf).collect(Collectors.joining(","));
                descriptors.put(theirs.number(), theirs.number());
                List<String> arguments =
                        new ArrayList<>(List.of("forensics-launch", "hold", String.valueOf(theirs.number()), kept));
                arguments.addAll(command.arguments);
                pid = Spawner.spawn(launcher, arguments, command.environment, descriptors, command.directory);
            }
            PidHandle started = PidHandle.open(pid);
            child = started;
            NativeBuffer message = NativeBuffer.data();
            if (!ours.awaitReadable(HANDSHAKE_TIMEOUT_MS)
                    || Kernel.callToEnd(Call.READ, ours.number(), message.address(), 1) != 1
                    || message.bytes().get(0) != 'y') {
                throw new ForensicsException(
                        "Syscall User Dispatch is not available. Recording needs Linux 5.11 or later,"
                                + " and a sandbox that allows prctl.");
            }
            beforeExec.run();
            recorder.recordAtExec(pid, reason -> {
                startFailure = reason;
                started.signal(Signals.SIGKILL);
            });
            Kernel.callToEnd(Call.WRITE, ours.number(), NativeBuffer.data().address(), 1);
        }
    }

    public int pid() {
        return pid;
    }

    public ServiceRecorder recorder() {
        return recorder;
    }

    public CompletableFuture<Boolean> allEnded() {
        return allEnded.copy();
    }

    /** To the command, or once that has ended, to the processes that it left behind. */
    public void signal(int signal) {
        PidHandle command = child;
        if (command != null && !command.hasEnded()) {
            command.signal(signal);
        } else {
            recorder.signalAll(signal);
        }
    }

    /** Whether that process is recorded, or was until lately. */
    public boolean hasRecorded(int process) {
        if (recorder.status().pids().contains(process)) {
            return true;
        }
        synchronized (endedPids) {
            return endedPids.contains(process);
        }
    }

    /** Makes {@link #awaitEnd} detach whatever still runs, and leave it running. Any thread may call it. */
    public void stopWaiting() {
        waitIsOver.complete(true);
    }

    /** Returns when the command has ended and left only daemons: processes that have started a session of their own. */
    public void stopWaitingForDaemons() {
        while (!Objects.requireNonNull(child).hasEnded() && !waitIsOver.isDone() && !commandEnded.isDone()) {
            CompletableFuture.anyOf(waitIsOver, commandEnded)
                    .completeOnTimeout(false, LOOK_WHILE_RUNNING_MS, TimeUnit.MILLISECONDS)
                    .join();
        }
        for (int looks = 0;
                !waitIsOver
                        .copy()
                        .completeOnTimeout(false, LOOK_INTERVAL_MS, TimeUnit.MILLISECONDS)
                        .join(); ) {
            List<Integer> left =
                    Objects.requireNonNull(child).hasEnded() ? recorder.status().pids() : List.of();
            looks = !left.isEmpty()
                            && left.stream().map(CommandRecording::sessionOf).noneMatch(session::equals)
                    ? looks + 1
                    : 0;
            if (looks == LOOKS_AT_DAEMONS) {
                warnings.accept("the command has ended, and its daemons " + left
                        + " run on unrecorded; --wait records until they end");
                stopWaiting();
            }
        }
    }

    private static List<String> sessionOf(int process) {
        return ProcFiles.field(process, "status", "NSsid").stream().limit(1).toList();
    }

    private void letGo() {
        try {
            recorder.detach();
        } catch (ForensicsException e) {
            warnings.accept(String.valueOf(e.getMessage()));
        }
        try (PidHandle command = Objects.requireNonNull(child)) {
            if (command.hasEnded()) {
                reap();
            }
            child = null;
        }
    }

    /** Returns the command's exit code, or 128 plus its signal, or -1 if it was left running. */
    public int awaitEnd() {
        waitIsOver.join();
        if (!allEnded.isDone()) {
            letGo();
        }
        reap();
        if (!startFailure.isEmpty()) {
            throw new ForensicsException("recording cannot start, so the command was not run: " + startFailure);
        }
        return exitStatus;
    }

    private void reap() {
        PidHandle command = child;
        if (command != null && exitStatus < 0) {
            command.awaitEnd(-1);
            int status = new Tracee(pid).await() instanceof TraceeState.Gone gone ? gone.status() : -1;
            // If it ended while it was traced, the recorder's thread has taken the status: a failed exec, or a kill.
            status = status < 0 ? recorder.statusOfTraced(pid) : status;
            exitStatus = (status & 0x7f) == 0 ? (status >> 8) & 0xff : SIGNAL_EXIT_BASE + (status & 0x7f);
        }
    }

    /** The trigger is the first crash of any process, else the end of the command. */
    public Manifest seal(Path incident) {
        Trigger trigger = Trigger.SNAPSHOT.equals(crash.get()) ? rootEnd.get() : crash.get();
        return recorder.seal(incident, Objects.requireNonNull(trigger));
    }

    /** Kills whatever still runs. */
    @Override
    public void close() {
        PidHandle command = child;
        if (command != null) {
            command.signal(Signals.SIGKILL);
            recorder.signalAll(Signals.SIGKILL);
            reap();
            command.close();
            child = null;
        }
        recorder.close();
        Ring.delete(ringDirectory);
    }
}
