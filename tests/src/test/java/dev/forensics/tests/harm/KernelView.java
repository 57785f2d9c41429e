package dev.forensics.tests.harm;

import dev.forensics.agent.Abi;
import dev.forensics.linux.proc.MapsEntry;
import dev.forensics.linux.proc.ProcFiles;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/**
 * What /proc says of a process, without the numbers that differ between two runs.
 *
 * @param lasting what no recorder may ever change
 * @param signals what an agent changes, and must put back when it leaves
 * @param mappings how many there are, apart from those in the agent's range
 */
record KernelView(
        Map<Integer, String> descriptors, Map<String, String> lasting, Map<String, String> signals, int mappings) {
    private static final List<String> LASTING_FIELDS = List.of(
            "Umask", "Uid", "Gid", "CapEff", "NoNewPrivs", "Seccomp", "THP_enabled", "Cpus_allowed", "TracerPid");
    private static final List<String> SIGNAL_FIELDS = List.of("SigBlk", "SigIgn", "SigCgt", "SigPnd", "ShdPnd");

    static KernelView of(int pid) {
        Map<Integer, String> descriptors = new TreeMap<>();
        for (int number : ProcFiles.descriptors(pid)) {
            String target = ProcFiles.link(pid, "fd/" + number).replaceAll("\\d+", "");
            descriptors.put(number, target + " " + ProcFiles.field(pid, "fdinfo/" + number, "flags"));
        }
        Map<String, String> lasting = fields(pid, LASTING_FIELDS);
        for (String file : List.of("limits", "personality", "oom_score_adj", "coredump_filter", "timerslack_ns")) {
            lasting.put(file, ProcFiles.text(pid, file).replaceAll(" +", " "));
        }
        Map<String, String> signals = fields(pid, SIGNAL_FIELDS);
        signals.put("timers", ProcFiles.text(pid, "timers").replaceAll("ID: \\d+|/\\w+|\\.\\d+", ""));
        long mappings = MapsEntry.parse(ProcFiles.bytes(pid, "maps")).stream()
                .filter(entry -> entry.start() < Abi.AGENT_START || entry.start() >= Abi.AGENT_END)
                .count();
        return new KernelView(descriptors, lasting, signals, (int) mappings);
    }

    private static Map<String, String> fields(int pid, List<String> keys) {
        Map<String, String> values = new TreeMap<>();
        keys.forEach(key -> values.put(key, String.join(" ", ProcFiles.field(pid, "status", key))));
        return values;
    }
}
