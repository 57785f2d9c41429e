package dev.forensics.cli;

import dev.forensics.cli.output.Percent;
import dev.forensics.cli.output.SerialShare;
import dev.forensics.cli.output.Table;
import dev.forensics.cli.output.Terminal;
import dev.forensics.cli.output.Words;
import dev.forensics.linux.Units;
import dev.forensics.trace.manifest.Manifest.Stretch;
import dev.forensics.trace.status.DaemonStatus;
import dev.forensics.trace.status.ServiceStatus;
import dev.forensics.trace.status.UploadStatus;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;

@Command(name = "status", header = "Show what the daemon is recording.")
final class StatusCommand implements Runnable {
    @Mixin
    JsonOption json;

    @Mixin
    SocketOption socket;

    @Override
    public void run() {
        DaemonStatus status = socket.daemon().status();
        json.print(status, () -> print(status));
    }

    private static boolean hasExactGroup(ServiceStatus service) {
        return service.mode() != null && !Stretch.OBSERVED.equals(service.mode());
    }

    private static void printUploads(UploadStatus upload) {
        Terminal.print("Uploads to " + upload.url() + ": "
                + (upload.pending() == 0
                        ? "none pending"
                        : upload.pending() + " pending with " + Units.formatBytes(upload.pendingBytes())
                                + " left, the oldest for " + Words.seconds(upload.lagSeconds())));
        if (upload.problem() != null) {
            Terminal.print("The last try failed: " + upload.problem());
        }
    }

    private static void print(DaemonStatus status) {
        Terminal.print("forensicsd " + status.version() + ", pid " + status.pid() + ", "
                + Units.formatBytes(status.diskBytes()) + " in " + status.dataDir()
                + (status.listen() == null ? "" : ", metrics on " + status.listen()));
        if (status.upload() != null) {
            printUploads(status.upload());
        }
        if (status.services().isEmpty()) {
            Terminal.print("No services. Name one in the configuration, or use 'forensics run' or 'forensics attach'.");
            return;
        }
        Table table = new Table()
                .row()
                .row(
                        "SERVICE",
                        "STATE",
                        "MODE",
                        "WINDOW",
                        "EXACT",
                        "SERIAL",
                        "SLOWDOWN",
                        "EVENTS",
                        "GAPS",
                        "DISK",
                        "LONGEST PAUSE",
                        "PIDS");
        for (ServiceStatus service : status.services()) {
            String mode = service.mode();
            table.row(
                    service.name(),
                    service.state(),
                    mode == null ? "-" : mode,
                    Words.seconds(service.windowSeconds()),
                    service.windowSeconds() > 0 ? Percent.of(service.exactShare()) : "-",
                    hasExactGroup(service) ? Percent.of(service.serialShare()) : "-",
                    mode == null ? "-" : Percent.of(service.estimatedSlowdown()),
                    service.events(),
                    service.gaps(),
                    Units.formatBytes(service.ringBytes() + service.baseBytes()),
                    Words.seconds(service.longestPauseSeconds()),
                    Words.joined(service.pids()));
        }
        table.print();
        for (ServiceStatus service : status.services()) {
            if (service.problem() != null && !service.problem().isEmpty()) {
                Terminal.print(service.name() + ": " + service.problem());
            }
            if (service.parallelRuns() > 0 && hasExactGroup(service)) {
                Terminal.print(service.name() + ": workers run in parallel; the serial share is "
                        + SerialShare.describe(service.serialShare()));
            }
            if (!service.observeReasons().isEmpty()) {
                Terminal.print(service.name() + ": observed because of: "
                        + Words.joined(service.observeReasons().entrySet()));
            }
            if (service.lostEvents() > 0) {
                Terminal.print(service.name() + ": " + Words.count(service.lostEvents(), "observed event")
                        + " came too fast to be stored");
            }
            if (!service.unknownCalls().isEmpty()) {
                Terminal.print(service.name() + ": unknown calls: "
                        + Words.joined(service.unknownCalls().entrySet()));
            }
        }
    }
}
