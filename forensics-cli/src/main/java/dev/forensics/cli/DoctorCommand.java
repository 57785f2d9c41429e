package dev.forensics.cli;

import dev.forensics.cli.doctor.Finding;
import dev.forensics.cli.doctor.HostChecks;
import dev.forensics.cli.doctor.KernelChecks;
import dev.forensics.cli.doctor.RecordReplayCheck;
import dev.forensics.cli.output.Table;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;

@Command(
        name = "doctor",
        header = "Check what this host can record and replay, and say how to fix what it cannot.",
        description = "Exits 0 if recording and replay work, also with warnings, else 1.")
final class DoctorCommand implements Callable<Integer> {
    @Mixin
    JsonOption json;

    @Mixin
    SocketOption socket;

    record Diagnosis(boolean ok, List<Finding> checks) {}

    @Override
    public Integer call() {
        List<Finding> findings = new ArrayList<>(KernelChecks.run());
        findings.addAll(HostChecks.run(socket.daemon()));
        findings.addAll(RecordReplayCheck.run());
        boolean isOk = findings.stream().noneMatch(Finding::hasFailed);
        json.print(new Diagnosis(isOk, findings), () -> print(findings));
        return isOk ? 0 : 1;
    }

    private static void print(List<Finding> findings) {
        Table table = new Table();
        for (Finding finding : findings) {
            table.row(finding.status(), finding.name(), finding.detail());
            if (finding.fix() != null) {
                table.row("", "", "Fix: " + finding.fix());
            }
        }
        table.print();
    }
}
