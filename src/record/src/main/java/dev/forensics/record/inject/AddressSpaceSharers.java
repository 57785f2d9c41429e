package dev.forensics.record.inject;

import dev.forensics.linux.ForensicsException;
import dev.forensics.linux.proc.ProcFiles;
import dev.forensics.linux.sys.Kernel;
import dev.forensics.linux.sys.Kernel.Call;
import java.util.List;
import java.util.stream.Stream;

/** Other processes in one's address space, after a clone with CLONE_VM. They would run changed code with no agent. */
record AddressSpaceSharers(int pid, List<Integer> earlier) {
    private static final int KCMP_VM = 1;

    /** Looks at every process, so it comes before the stop. Those that it finds may be vfork children, and soon gone. */
    static AddressSpaceSharers of(int pid) {
        return new AddressSpaceSharers(
                pid,
                ProcFiles.allProcesses().stream()
                        .filter(other -> share(pid, other))
                        .toList());
    }

    private static boolean share(int pid, int other) {
        return other != pid && Kernel.call(Call.KCMP, pid, other, KCMP_VM) == 0;
    }

    /** With the process stopped, so that it starts no more. */
    void requireNone() {
        Stream<Integer> children = ProcFiles.threads(pid).stream()
                .flatMap(tid -> Stream.of(
                        ProcFiles.text(pid, "task/" + tid + "/children").split(" ", -1)))
                .filter(word -> !word.isBlank())
                .map(Integer::valueOf);
        Stream.concat(earlier.stream(), children)
                .filter(other -> share(pid, other))
                .findFirst()
                .ifPresent(other -> {
                    throw new ForensicsException("process " + pid + " shares its address space with process " + other
                            + ". Start it with `forensics run` instead.");
                });
    }
}
