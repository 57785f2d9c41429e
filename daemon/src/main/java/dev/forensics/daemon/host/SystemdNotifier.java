package dev.forensics.daemon.host;

import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;

/** The sd_notify protocol. Outside a unit it does nothing. */
public final class SystemdNotifier {
    private final Map<String, String> environment;

    public SystemdNotifier(Map<String, String> environment) {
        this.environment = environment;
    }

    public void ready() {
        send("READY=1");
    }

    public void reloading() {
        send("RELOADING=1\nMONOTONIC_USEC=" + TimeUnit.NANOSECONDS.toMicros(System.nanoTime()));
    }

    public void stopping() {
        send("STOPPING=1");
    }

    public void keepWatchdogQuietWhile(BooleanSupplier isHealthy) {
        String microseconds = environment.getOrDefault("WATCHDOG_USEC", "");
        String ourPid = String.valueOf(Posix.PID);
        if (microseconds.matches("[1-9][0-9]{0,14}")
                && environment.getOrDefault("WATCHDOG_PID", ourPid).equals(ourPid)) {
            Background.repeat(Duration.of(Long.parseLong(microseconds) / 3, ChronoUnit.MICROS), () -> {
                if (isHealthy.getAsBoolean()) {
                    send("WATCHDOG=1");
                }
            });
        }
    }

    private void send(String message) {
        String socket = environment.getOrDefault("NOTIFY_SOCKET", "");
        if (!socket.isEmpty()) {
            Posix.sendDatagram(socket, message);
        }
    }
}
