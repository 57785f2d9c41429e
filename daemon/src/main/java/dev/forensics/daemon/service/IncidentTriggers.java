package dev.forensics.daemon.service;

import dev.forensics.daemon.config.ExitCodes;
import dev.forensics.linux.abi.Signals;
import dev.forensics.trace.manifest.Manifest.End;
import java.time.Duration;
import java.util.Set;

/**
 * Which ends of a process are worth an incident.
 *
 * <p>The signals that ask a process to stop never are. Those that report a fault always are, and so is SIGKILL, which
 * is also how the OOM killer works. The rest, such as SIGUSR1 and SIGALRM, are how parents cancel their children (Redis
 * ends a background save so), and count only when they kill a main process.
 *
 * <p>Go, Rust, Python, Node and Java crash by exiting. A helper's exit code is mostly an answer to whoever started it,
 * so a failing exit counts for the process that the service was started as, and for any that had settled into its work.
 */
final class IncidentTriggers {
    static final Duration WORKER_AGE = Duration.ofSeconds(10);

    private static final int SIGNAL_EXIT_BASE = 128;
    private static final Set<Integer> STOPS = Set.of(Signals.SIGTERM, Signals.SIGINT, Signals.SIGHUP, Signals.SIGPIPE);
    private static final Set<Integer> KILLS =
            Set.of(Signals.SIGQUIT, Signals.SIGXCPU, Signals.SIGXFSZ, Signals.SIGKILL);

    /** These answer with their exit code, however long they take. */
    private static final Set<String> QUESTIONS = Set.of("grep", "diff", "cmp", "timeout", "flock");

    /** A process's place in its service. */
    enum Role {
        /** It was launched, or is the oldest of those whose parent is not recorded. */
        MAIN,
        /** Its parent is not recorded either, as with a unit's reload command or a container's health check. */
        SIBLING,
        CHILD
    }

    private IncidentTriggers() {}

    static boolean fires(End end, String executable, Role role, Duration age, ExitCodes exitCodes) {
        return switch (end.kind()) {
            case End.SIGNAL ->
                Signals.isFault(end.code())
                        || KILLS.contains(end.code())
                        || (role != Role.CHILD && !STOPS.contains(end.code()));
            case End.EXIT ->
                exitCodes.ofAnyProcess().contains(end.code())
                        || (exitCodes.keepsFailures()
                                && isFailure(end.code())
                                && (role == Role.MAIN || (isWorker(executable, age) && !obeysStop(end))));
            default -> false;
        };
    }

    /** Shells, Node and the JVM report a signal that asked them to stop as 128 plus its number. */
    private static boolean isFailure(int code) {
        return code != 0 && !STOPS.contains(code - SIGNAL_EXIT_BASE);
    }

    /** PostgreSQL's workers, for one, exit with 1 at every clean shutdown. */
    private static boolean obeysStop(End end) {
        return end.askedToStop() && end.code() == 1;
    }

    private static boolean isWorker(String executable, Duration age) {
        return age.compareTo(WORKER_AGE) >= 0
                && !QUESTIONS.contains(executable.substring(executable.lastIndexOf('/') + 1));
    }
}
