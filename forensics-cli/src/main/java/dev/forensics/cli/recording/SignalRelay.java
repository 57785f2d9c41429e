package dev.forensics.cli.recording;

import com.sun.jna.NativeLibrary;
import dev.forensics.linux.ForensicsException;
import dev.forensics.linux.abi.Signals;
import dev.forensics.linux.proc.TaskStat;
import dev.forensics.linux.sys.Descriptor;
import dev.forensics.linux.sys.Kernel;
import dev.forensics.linux.sys.Kernel.Call;
import dev.forensics.linux.sys.NativeBuffer;
import dev.forensics.record.CommandRecording;
import java.nio.ByteBuffer;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * Passes on to the recorded command the signals that {@code forensics record} gets. They reach the launcher's front
 * process (front.c), which sends each one's number, code and sender here.
 *
 * <p>A terminal signals its whole foreground group, so the command already has its own Ctrl-C, and a second one would
 * make many servers skip their clean shutdown. The same goes for a signal that the command sends to its own group.
 */
public final class SignalRelay {
    static final String SOCKET_VARIABLE = "FORENSICS_FRONT_FD";

    private static final int MESSAGE_BYTES = 3 * Integer.BYTES;
    private static final int SI_KERNEL = 0x80;
    private static final int SIGURG = 23;
    private static final Set<Integer> ENDING = Set.of(Signals.SIGHUP, Signals.SIGINT, Signals.SIGQUIT, Signals.SIGTERM);

    private final NativeLibrary libc = NativeLibrary.getInstance("c");
    private final int front = call("getppid");
    private final Descriptor messages;
    private final CompletableFuture<Integer> requestToEnd = new CompletableFuture<>();
    private boolean isRelaying;
    private @Nullable CommandRecording target;

    private record Received(int signal, boolean isFromKernel, int sender) {}

    private SignalRelay(Descriptor messages) {
        this.messages = messages;
    }

    public static SignalRelay open() {
        String number = String.valueOf(System.getenv(SOCKET_VARIABLE));
        if (!number.matches("\\d{1,9}")) {
            throw new ForensicsException("record must be started through the forensics script, as its first argument");
        }
        return new SignalRelay(Descriptor.require(Integer.parseInt(number), "reach the launcher"));
    }

    /** Once the command has inherited the caller's group and terminal, nothing aimed at those reaches this JVM. */
    public void leaveSession() {
        call("setsid");
    }

    /** A signal that came before the command started, and would have ended it. */
    public synchronized OptionalInt takeEarlyRequestToEnd() {
        if (isRelaying) {
            return awaitRequestToEnd(0);
        }
        while (messages.awaitReadable(0)) {
            int signal = receive().map(Received::signal).orElse(Signals.SIGKILL);
            if (signal != Signals.SIGWINCH && signal != SIGURG) {
                return OptionalInt.of(signal);
            }
        }
        return OptionalInt.empty();
    }

    /** The first signal from outside that has asked for an end, whatever the command made of it. */
    public OptionalInt awaitRequestToEnd(long timeoutMs) {
        int signal = requestToEnd
                .copy()
                .completeOnTimeout(0, timeoutMs, TimeUnit.MILLISECONDS)
                .join();
        return signal == 0 ? OptionalInt.empty() : OptionalInt.of(signal);
    }

    /** For each run of the command. If the front process is killed, the recording ends there. */
    public synchronized void forwardTo(CommandRecording recording) {
        target = recording;
        if (requestToEnd.isDone()) {
            recording.signal(requestToEnd.join());
        }
        if (!isRelaying) {
            isRelaying = true;
            Thread thread = new Thread(this::relay, "signal-relay");
            thread.setDaemon(true);
            thread.start();
        }
    }

    private void relay() {
        for (Optional<Received> next; (next = receive()).isPresent(); ) {
            forward(next.get());
        }
        synchronized (this) {
            requestToEnd.complete(Signals.SIGKILL);
            if (target != null) {
                target.stopWaiting();
            }
        }
    }

    /** Later signals are not passed on, so that a second Ctrl-C does not cost the incident. */
    public synchronized void stop() {
        target = null;
    }

    private synchronized void forward(Received received) {
        CommandRecording recording = target;
        if (recording != null && recording.hasRecorded(received.sender)) {
            return;
        }
        if (ENDING.contains(received.signal)) {
            requestToEnd.complete(received.signal);
        }
        if (recording != null && !isFromTerminal(received, recording.pid())) {
            recording.signal(received.signal);
        }
    }

    private boolean isFromTerminal(Received received, int command) {
        // A hangup goes to the session's leader alone, and an alarm to the process that inherited the timer.
        boolean isForUsAlone = received.signal == Signals.SIGALRM
                || (received.signal == Signals.SIGHUP && call("getsid", front) == front);
        return received.isFromKernel
                && !isForUsAlone
                && call("getpgid", command) == call("getpgid", front)
                && TaskStat.of(command).filter(stat -> !stat.hasProcessEnded()).isPresent();
    }

    /** Empty once the front process is gone. */
    private Optional<Received> receive() {
        NativeBuffer message = NativeBuffer.arguments(MESSAGE_BYTES);
        if (Kernel.callToEnd(Call.READ, messages.number(), message.address(), MESSAGE_BYTES) != MESSAGE_BYTES) {
            return Optional.empty();
        }
        ByteBuffer words = message.bytes();
        return Optional.of(new Received(words.getInt(0), words.getInt(4) == SI_KERNEL, words.getInt(8)));
    }

    private int call(String function, Object... arguments) {
        return libc.getFunction(function).invokeInt(arguments);
    }
}
