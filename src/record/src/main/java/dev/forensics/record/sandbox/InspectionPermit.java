package dev.forensics.record.sandbox;

import dev.forensics.linux.proc.ProcFiles;
import dev.forensics.linux.sys.Descriptor;
import dev.forensics.linux.sys.Kernel;
import dev.forensics.record.sandbox.AgentCalls.Call;
import dev.forensics.trace.syscall.SyscallNumbers;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.OptionalLong;

/** Whether a sandbox lets the agent give back to code the rights that it takes away to inspect it. */
public final class InspectionPermit {
    private static final OptionalLong ANY = OptionalLong.empty();
    private static final OptionalLong ZERO = OptionalLong.of(0);
    private static final int PR_GET_MDWE = 66;

    /** Each seccomp filter must allow all of these. */
    static final List<Call> CALLS = List.of(
            protecting(Kernel.PROT_READ),
            protecting(Kernel.PROT_READ | Kernel.PROT_WRITE),
            protecting(Kernel.PROT_READ | Kernel.PROT_EXEC),
            protecting(Kernel.PROT_READ | Kernel.PROT_WRITE | Kernel.PROT_EXEC),
            new Call(SyscallNumbers.PRCTL, List.of(OptionalLong.of(PR_GET_MDWE), ZERO, ZERO, ZERO, ZERO, ZERO)));

    private InspectionPermit() {}

    private static Call protecting(int protection) {
        return new Call(SyscallNumbers.MPROTECT, List.of(ANY, ANY, OptionalLong.of(protection), ZERO, ZERO, ZERO));
    }

    /**
     * Security modules judge a file's page anew when it becomes executable. SELinux's usual policies refuse a changed
     * one, and an AppArmor profile need not be the one under which the file was mapped.
     */
    public static boolean coversFilesOf(int pid) {
        return !Files.exists(Path.of("/sys/fs/selinux"))
                && !ProcFiles.text(pid, "attr/current").contains("(")
                && mayMakeFileExecutable();
    }

    /** IMA's appraisal refuses that for any file. */
    private static boolean mayMakeFileExecutable() {
        return Descriptor.open("/proc/self/exe", Descriptor.READ_ONLY)
                .map(file -> {
                    try (file) {
                        return mayMakeExecutable(file);
                    }
                })
                .orElse(false);
    }

    private static boolean mayMakeExecutable(Descriptor file) {
        long page = Kernel.call(
                Kernel.Call.MMAP, 0, Kernel.PAGE_BYTES, Kernel.PROT_READ, Kernel.MAP_PRIVATE, file.number(), 0);
        if (Kernel.isError(page)) {
            return false;
        }
        long result = Kernel.call(Kernel.Call.MPROTECT, page, Kernel.PAGE_BYTES, Kernel.PROT_READ | Kernel.PROT_EXEC);
        Kernel.call(Kernel.Call.MUNMAP, page, Kernel.PAGE_BYTES);
        return result == 0;
    }
}
