package dev.forensics.cli;

import dev.forensics.cli.output.Terminal;
import dev.forensics.cli.recording.HangWatch;
import dev.forensics.cli.recording.SignalRelay;
import dev.forensics.linux.abi.Signals;
import dev.forensics.linux.sys.Kernel;
import dev.forensics.linux.sys.Kernel.Call;
import dev.forensics.record.CommandRecording;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;

/** The runs of {@code record --until-failure}. The JVM stays in the caller's session, which each run must inherit. */
final class Attempts {
    static final int SIGNAL_EXIT_BASE = 128;

    /** As from timeout(1). */
    private static final int HANG_EXIT = 124;
    /** A Ctrl-C may end the command before word of it gets here. */
    private static final long SIGNAL_LAG_MS = 100;

    private static final int STDIN = 0;
    private static final int SEEK_SET = 0;
    private static final int SEEK_CUR = 1;

    private final RepeatOptions repeats;
    private final SignalRelay signals;
    private final CommandRecording.Command command;
    private final HangWatch hangs;
    /** Negative for a pipe or a terminal. */
    private final long inputStart = Kernel.call(Call.LSEEK, STDIN, 0, SEEK_CUR);

    Attempts(RepeatOptions repeats, SignalRelay signals, CommandRecording.Command command) {
        this.repeats = repeats;
        this.signals = signals;
        this.command = command;
        this.hangs = new HangWatch(repeats.timeout);
    }

    /** Returns the status to exit with, or nothing if the run has passed. Only a run that has failed is kept. */
    OptionalInt make(long run, CommandRecording recording, Supplier<Integer> awaitEnd, Runnable keep) {
        if (inputStart >= 0) {
            Kernel.call(Call.LSEEK, STDIN, inputStart, SEEK_SET);
        }
        recording.start(command);
        signals.forwardTo(recording);
        CompletableFuture<Integer> end = CompletableFuture.supplyAsync(awaitEnd, task -> {
            Thread thread = new Thread(task, "await the command");
            thread.setDaemon(true);
            thread.start();
        });
        CompletableFuture<Boolean> hasEnded = end.handle((status, failure) -> true);
        try {
            Optional<String> hang = hangs.await(recording, hasEnded);
            int status = hang.isPresent() ? HANG_EXIT : end.join();
            OptionalInt interruption = signals.awaitRequestToEnd(status == 0 ? 0 : SIGNAL_LAG_MS);
            signals.stop();
            if (interruption.isPresent()) {
                Terminal.say("interrupted in " + repeats.nameOf(run) + ", with no failure before it");
                return OptionalInt.of(SIGNAL_EXIT_BASE + interruption.getAsInt());
            } else if (status == 0) {
                return OptionalInt.empty();
            }
            signals.leaveSession();
            Terminal.say(repeats.nameOf(run) + " " + hang.orElse("has failed with status " + status));
            if (hang.isPresent()) {
                recording.recorder().checkpoint();
            }
            keep.run();
            return OptionalInt.of(status);
        } finally {
            killUntil(hasEnded, recording);
        }
    }

    private static void killUntil(CompletableFuture<Boolean> hasEnded, CommandRecording recording) {
        while (!hasEnded.isDone()) {
            recording.signal(Signals.SIGKILL);
            hasEnded.copy()
                    .completeOnTimeout(false, SIGNAL_LAG_MS, TimeUnit.MILLISECONDS)
                    .join();
        }
    }
}
