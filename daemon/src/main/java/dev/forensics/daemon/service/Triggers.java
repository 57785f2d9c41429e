package dev.forensics.daemon.service;

import dev.forensics.linux.abi.Signals;
import dev.forensics.trace.manifest.Manifest.End;
import java.util.Set;

/**
 * Which ends of a process are worth an incident.
 *
 * <p>The signals that ask a process to stop never are. Those that report a fault always are, and so is SIGKILL, which
 * is also how the OOM killer works. The rest, such as SIGUSR1 and SIGALRM, are how parents cancel their children (Redis
 * ends a background save so), and count only when they kill a main process.
 */
final class Triggers {
    private static final Set<Integer> STOPS = Set.of(Signals.SIGTERM, Signals.SIGINT, Signals.SIGHUP, Signals.SIGPIPE);
    private static final Set<Integer> KILLS =
            Set.of(Signals.SIGQUIT, Signals.SIGXCPU, Signals.SIGXFSZ, Signals.SIGKILL);

    private Triggers() {}

    static boolean fires(End end, boolean isMainProcess, Set<Integer> exitCodes) {
        return switch (end.kind()) {
            case End.SIGNAL ->
                Signals.isFault(end.code())
                        || KILLS.contains(end.code())
                        || (isMainProcess && !STOPS.contains(end.code()));
            case End.EXIT -> exitCodes.contains(end.code());
            default -> false;
        };
    }
}
