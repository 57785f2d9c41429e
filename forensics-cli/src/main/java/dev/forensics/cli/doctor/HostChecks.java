package dev.forensics.cli.doctor;

import dev.forensics.cli.client.DaemonClient;
import dev.forensics.cli.output.Words;
import dev.forensics.cli.recording.PathSearch;
import dev.forensics.linux.ForensicsException;
import dev.forensics.trace.status.DaemonStatus;
import dev.forensics.x86.cpu.CpuFeature;
import dev.forensics.x86.cpu.HostCpu;
import java.nio.file.Files;
import java.util.Arrays;
import java.util.List;

/** The processor, and the programs that Forensics works with. None of them is needed in order to record. */
public final class HostChecks {
    private HostChecks() {}

    public static List<Finding> run(DaemonClient daemon) {
        return List.of(cpu(), cpuidFaulting(), threads(), gdb(), daemon(daemon));
    }

    private static Finding cpu() {
        HostCpu cpu = HostCpu.get();
        int level = Arrays.stream(CpuFeature.values())
                .filter(feature -> !cpu.features().contains(feature))
                .mapToInt(feature -> feature.level() - 1)
                .reduce(4, Math::min);
        if (level < 2) {
            return Finding.warning(
                    "cpu",
                    cpu.vendor() + " lacks XSAVE or part of x86-64-v2",
                    "give the virtual machine a newer CPU model");
        }
        return Finding.ok(
                "cpu", cpu.vendor() + ", replays incidents recorded with --cpu-baseline up to x86-64-v" + level);
    }

    private static Finding cpuidFaulting() {
        return Finding.ok(
                "cpuid-faulting",
                HostCpu.get().hasCpuidFaulting()
                        ? "available"
                        : "not available, so the agent looks for CPUID in generated code itself");
    }

    /** No fix exists, so this is never a warning. */
    private static Finding threads() {
        boolean hasKeys = HostCpu.get().features().containsAll(List.of(CpuFeature.PKU, CpuFeature.OSPKE));
        return Finding.ok(
                "threads",
                "threads of one process take turns while exact; this CPU has "
                        + (hasKeys
                                ? "protection keys (pku, ospke), which are not used"
                                : "no protection keys (pku, ospke)"));
    }

    private static Finding gdb() {
        return PathSearch.find("gdb")
                .map(path -> Finding.ok("gdb", path.toString()))
                .orElseGet(() -> Finding.warning("gdb", "not in PATH; report and --gdb need it", "apt install gdb"));
    }

    private static Finding daemon(DaemonClient daemon) {
        try {
            DaemonStatus status = daemon.status();
            return Finding.ok(
                    "daemon",
                    "forensicsd " + status.version() + " at " + daemon.socket() + ", "
                            + Words.count(status.services().size(), "service"));
        } catch (ForensicsException e) {
            return Finding.warning(
                    "daemon",
                    Files.exists(daemon.socket()) ? String.valueOf(e.getMessage()) : "none at " + daemon.socket(),
                    "systemctl start forensicsd, or run forensicsd; 'record' and 'replay' need no daemon");
        }
    }
}
