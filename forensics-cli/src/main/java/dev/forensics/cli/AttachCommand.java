package dev.forensics.cli;

import dev.forensics.cli.output.Terminal;
import dev.forensics.cli.trial.Trial;
import dev.forensics.cli.trial.TrialReport;
import dev.forensics.linux.ForensicsException;
import dev.forensics.trace.status.ServiceStatus;
import java.time.Duration;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
        name = "attach",
        header = "Start recording a running process.",
        description =
                "With --trial, exits 1 if the trial's recording does not replay: it diverges, or none of it is exact.")
final class AttachCommand implements Callable<Integer> {
    @Option(names = "--service", required = true, paramLabel = "NAME", description = "The name to record it under.")
    String service = "";

    @Option(
            names = "--trial",
            paramLabel = "DURATION",
            description = "Record for this long, such as 30s, then detach, and report the cost and whether it replays.")
    @Nullable
    Duration trial;

    @Parameters(paramLabel = "PID", description = "The process.")
    int pid;

    @Mixin
    JsonOption json;

    @Mixin
    SocketOption socket;

    @Override
    public Integer call() throws InterruptedException {
        if (pid <= 0 || ProcessHandle.of(pid).isEmpty()) {
            throw new ForensicsException("there is no process " + pid + "; check the pid");
        }
        if (trial == null) {
            ServiceStatus status = socket.daemon().attach(service, pid, false);
            json.print(status, () -> Terminal.say("recording process " + pid + " as " + status.name()));
            return 0;
        }
        if (trial.isZero()) {
            throw new ForensicsException("--trial must be longer than zero; try 30s");
        }
        TrialReport report = new Trial(socket.daemon(), service, pid).run(trial);
        json.print(report, report::print);
        return report.replays() ? 0 : 1;
    }
}
