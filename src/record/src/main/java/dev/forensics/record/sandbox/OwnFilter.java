package dev.forensics.record.sandbox;

import dev.forensics.agent.Binaries;
import dev.forensics.linux.abi.Errno;
import dev.forensics.linux.abi.Signals;
import dev.forensics.linux.proc.ProcFiles;
import dev.forensics.linux.seccomp.Verdict;
import dev.forensics.linux.sys.Descriptor;
import dev.forensics.linux.sys.Spawner;
import dev.forensics.record.sandbox.AgentCalls.Call;
import dev.forensics.x86.ptrace.Tracee;
import dev.forensics.x86.ptrace.TraceeState;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * The seccomp filters of the recorder itself, as in a container. The kernel lets a filtered process read no filters,
 * but what its own do can be found out: a child inherits them, and tries each call.
 */
final class OwnFilter {
    private static final int OWN_PID = (int) ProcessHandle.current().pid();
    /** No address, and -1 as an int. */
    private static final long INVALID = Long.MAX_VALUE;
    /** With that for every variable argument, none of the agent's calls would fail with one of these by itself. */
    private static final Set<Integer> DENIALS = Set.of(Errno.EPERM, Errno.EACCES, Errno.ENOSYS);

    private static final Map<Call, Verdict> VERDICTS = new HashMap<>();

    private OwnFilter() {}

    private static int countOf(int pid) {
        return ProcFiles.statusNumber(pid, "Seccomp_filters");
    }

    /**
     * Filters are inherited and never removed. So a thread has ours, beneath some further ones, if it has as many as we
     * have, and so has a common ancestor, or the first process of the container that we are both in.
     */
    static boolean isSharedBy(int tid, int furtherFilters) {
        int count = countOf(OWN_PID);
        if (count == 0 || countOf(tid) != count + furtherFilters) {
            return false;
        }
        Set<Integer> common = lineOf(ProcFiles.statusNumber(tid, "Tgid"));
        common.retainAll(lineOf(OWN_PID));
        if (ProcFiles.link(tid, "ns/pid").equals(ProcFiles.link(OWN_PID, "ns/pid"))) {
            common.add(1);
        }
        return common.stream().anyMatch(ancestor -> countOf(ancestor) == count);
    }

    private static Set<Integer> lineOf(int pid) {
        Set<Integer> line = new HashSet<>();
        int next = pid;
        while (next != 0 && line.add(next)) {
            next = ProcFiles.statusNumber(next, "PPid");
        }
        return line;
    }

    /** Tries the calls now, so that no stopped process has to wait for it. */
    static void warmUp() {
        if (countOf(OWN_PID) > 0) {
            verdictOn(AgentCalls.ALL.get(0));
            AgentCalls.ON_SOCKETS.forEach(OwnFilter::verdictOn);
            InspectionPermit.CALLS.forEach(OwnFilter::verdictOn);
        }
    }

    static synchronized Verdict verdictOn(Call call) {
        if (!VERDICTS.containsKey(call)) {
            try (Descriptor launcher = Spawner.executable("forensics-launch", Binaries.LAUNCHER.read())) {
                AgentCalls.ALL.forEach(each -> VERDICTS.computeIfAbsent(each, unused -> tryInChild(launcher, each)));
                VERDICTS.computeIfAbsent(call, unused -> tryInChild(launcher, call));
            }
        }
        return VERDICTS.getOrDefault(call, Verdict.PUNISHED);
    }

    private static Verdict tryInChild(Descriptor launcher, Call call) {
        List<String> command = new ArrayList<>(List.of("forensics-launch", "try", String.valueOf(call.number())));
        call.arguments().forEach(argument -> command.add(String.valueOf(argument.orElse(INVALID))));
        TraceeState end = new Tracee(Spawner.spawn(launcher, command, List.of(), Map.of(), null)).await();
        if (!(end instanceof TraceeState.Gone gone) || gone.status() < 0 || (gone.status() & 0x7f) == Signals.SIGSYS) {
            return Verdict.PUNISHED;
        }
        return DENIALS.contains(gone.status() >> Byte.SIZE) ? Verdict.FAILS : Verdict.ALLOWED;
    }
}
