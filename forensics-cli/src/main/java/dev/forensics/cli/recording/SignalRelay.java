package dev.forensics.cli.recording;

import com.sun.jna.Memory;
import com.sun.jna.NativeLibrary;
import com.sun.jna.Pointer;
import dev.forensics.linux.abi.Signals;
import dev.forensics.linux.sys.Descriptor;
import dev.forensics.linux.sys.Kernel;
import dev.forensics.linux.sys.Kernel.Call;
import dev.forensics.linux.sys.NativeBuffer;
import dev.forensics.linux.sys.Spawner;
import dev.forensics.record.CommandRecording;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.HexFormat;
import java.util.List;
import java.util.OptionalInt;

/**
 * Passes the signals that this JVM gets on to the recorded command.
 *
 * <p>A terminal signals its whole foreground group, so the command already has its own Ctrl-C, and a second one would
 * make many servers skip their clean shutdown. Only {@code si_code} tells that from a {@code kill}, and Java's handlers
 * do not get it. So the handler is five instructions that write the start of the siginfo to a socket.
 */
public final class SignalRelay {
    /** mov edi,DESCRIPTOR; mov edx,16; mov eax,1 (write); syscall; ret. The kernel has put the siginfo in rsi. */
    private static final String HANDLER = "bf00000000ba10000000b8010000000f05c3";

    private static final int MESSAGE_BYTES = 16;
    private static final int CODE_OFFSET = 8;
    private static final int SI_KERNEL = 0x80;
    private static final int SIGACTION_BYTES = 152;
    private static final int FLAGS_OFFSET = 136;
    private static final int SIGINFO_AND_RESTART = 0x10000004;
    private static final long SIG_IGN = 1;
    private static final List<Integer> RELAYED = List.of(
            Signals.SIGHUP,
            Signals.SIGINT,
            Signals.SIGQUIT,
            Signals.SIGUSR1,
            Signals.SIGUSR2,
            Signals.SIGALRM,
            Signals.SIGTERM,
            Signals.SIGWINCH);

    private final NativeLibrary libc = NativeLibrary.getInstance("c");
    private final Descriptor messages;
    private boolean isStopped;

    private record Received(int signal, boolean isFromKernel) {}

    private SignalRelay(Descriptor messages) {
        this.messages = messages;
    }

    /** For the rest of this JVM's life. Ignored signals, as under nohup, stay so, and the command inherits that. */
    public static SignalRelay install() {
        List<Descriptor> sockets = Spawner.socketPair();
        SignalRelay relay = new SignalRelay(sockets.get(0));
        long handler = mapHandler(sockets.get(1));
        RELAYED.forEach(signal -> relay.handle(signal, handler));
        return relay;
    }

    private static long mapHandler(Descriptor socket) {
        byte[] code = HexFormat.of().parseHex(HANDLER);
        ByteBuffer.wrap(code).order(ByteOrder.LITTLE_ENDIAN).putInt(1, socket.number());
        return NativeBuffer.executable(code).address();
    }

    private void handle(int signal, long handler) {
        try (Memory action = new Memory(SIGACTION_BYTES)) {
            call("sigaction", signal, Pointer.createConstant(0), action);
            if (action.getLong(0) != SIG_IGN) {
                action.clear();
                action.setLong(0, handler);
                action.setInt(FLAGS_OFFSET, SIGINFO_AND_RESTART);
                call("sigaction", signal, action, Pointer.createConstant(0));
            }
        }
    }

    /** A signal that came before the command started, and would have ended it. */
    public OptionalInt takeEarlyRequestToEnd() {
        while (messages.awaitReadable(0)) {
            int signal = receive().signal;
            if (signal != Signals.SIGWINCH) {
                return OptionalInt.of(signal);
            }
        }
        return OptionalInt.empty();
    }

    public void forwardTo(CommandRecording recording) {
        Thread thread = new Thread(
                () -> {
                    while (forward(receive(), recording)) {}
                },
                "signal-relay");
        thread.setDaemon(true);
        thread.start();
    }

    /** Later signals are dropped, so that a second Ctrl-C does not cost the incident. */
    public synchronized void stop() {
        isStopped = true;
    }

    private synchronized boolean forward(Received received, CommandRecording recording) {
        if (!isStopped && !hasReached(received, recording.pid())) {
            recording.signal(received.signal);
        }
        return !isStopped;
    }

    private boolean hasReached(Received received, int command) {
        // A hangup goes to the session's leader alone, and an alarm to the process that inherited the timer.
        boolean isForUsAlone = received.signal == Signals.SIGALRM
                || (received.signal == Signals.SIGHUP && call("getsid", 0) == call("getpid"));
        return received.isFromKernel
                && !isForUsAlone
                && call("getpgid", command) == call("getpgid", 0)
                && isRunning(command);
    }

    private static boolean isRunning(int pid) {
        return Descriptor.of(Kernel.call(Call.PIDFD_OPEN, pid, 0))
                .map(handle -> {
                    try (handle) {
                        return !handle.awaitReadable(0);
                    }
                })
                .orElse(false);
    }

    private Received receive() {
        NativeBuffer message = NativeBuffer.arguments(MESSAGE_BYTES);
        Kernel.require(
                Kernel.callToEnd(Call.READ, messages.number(), message.address(), MESSAGE_BYTES), "receive a signal");
        return new Received(message.bytes().getInt(0), message.bytes().getInt(CODE_OFFSET) == SI_KERNEL);
    }

    private int call(String function, Object... arguments) {
        return libc.getFunction(function).invokeInt(arguments);
    }
}
