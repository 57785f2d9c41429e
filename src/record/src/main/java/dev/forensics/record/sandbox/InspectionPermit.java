package dev.forensics.record.sandbox;

import dev.forensics.linux.proc.ProcFiles;
import dev.forensics.linux.seccomp.Filter;
import dev.forensics.linux.seccomp.Verdict;
import dev.forensics.linux.sys.Kernel;
import dev.forensics.record.sandbox.AgentCalls.Call;
import dev.forensics.trace.syscall.SyscallNumbers;
import dev.forensics.x86.ptrace.StoppedTracee;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;

/** Whether a thread's seccomp filters let the agent give back to code the rights that it takes away to inspect it. */
public final class InspectionPermit {
    private static final OptionalLong ANY = OptionalLong.empty();
    private static final OptionalLong ZERO = OptionalLong.of(0);
    private static final int PR_GET_MDWE = 66;

    static final List<Call> CALLS = List.of(
            protecting(Kernel.PROT_READ | Kernel.PROT_EXEC),
            protecting(Kernel.PROT_READ | Kernel.PROT_WRITE | Kernel.PROT_EXEC),
            new Call(SyscallNumbers.PRCTL, List.of(OptionalLong.of(PR_GET_MDWE), ZERO, ZERO, ZERO, ZERO, ZERO)));

    private InspectionPermit() {}

    private static Call protecting(int protection) {
        return new Call(SyscallNumbers.MPROTECT, List.of(ANY, ANY, OptionalLong.of(protection), ZERO, ZERO, ZERO));
    }

    /** For a thread that {@link SeccompCheck} has passed, so that filters which cannot be read begin with the recorder's. */
    public static boolean isGivenTo(StoppedTracee thread) {
        int count = ProcFiles.statusNumber(thread.tid(), "Seccomp_filters");
        for (int index = 0; index < count; index++) {
            Optional<Filter> filter = thread.seccompFilter(index).map(Filter::decode);
            if (filter.isEmpty()) {
                return count
                                == ProcFiles.statusNumber(
                                        (int) ProcessHandle.current().pid(), "Seccomp_filters")
                        && CALLS.stream().allMatch(call -> OwnFilter.verdictOn(call) == Verdict.ALLOWED);
            }
            if (filter.get().readsAddress() || !CALLS.stream().allMatch(call -> allows(filter.get(), call))) {
                return false;
            }
        }
        return true;
    }

    private static boolean allows(Filter filter, Call call) {
        return filter.evaluate(call.number(), call.arguments()).equals(Set.of(Verdict.ALLOWED));
    }
}
