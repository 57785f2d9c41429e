package dev.forensics.record.inject;

import dev.forensics.record.resume.CutCall;
import dev.forensics.record.resume.ResumeStub;
import dev.forensics.record.sandbox.SeccompCheck;
import dev.forensics.trace.syscall.SyscallNumbers;
import dev.forensics.x86.cpu.Registers;
import dev.forensics.x86.ptrace.StoppedTracee;
import dev.forensics.x86.ptrace.UserRegisters;
import java.util.Optional;

/** Hides a ptrace stop from a thread that has no agent, and whose call that stop has cut short. */
final class NativeCalls {
    private NativeCalls() {}

    static void resume(StoppedTracee thread, CutCall call, ResumeStub stub) {
        UserRegisters now = thread.registers();
        if (call.isRestartedByKernel() && !risksPunishment(thread, now, call)) {
            return;
        }
        Optional<Registers> rest = stub.resume(call);
        if (rest.isPresent()) {
            thread.setRegisters(rest.get(), now.gsBase());
        } else if (call.isInterrupted()) {
            thread.setRegisters(now.withResult(CutCall.RESTART_WITHOUT_HANDLER));
        }
    }

    /** The kernel resumes a sleep with a call that no program names, and that an allow list may therefore lack. */
    private static boolean risksPunishment(StoppedTracee thread, UserRegisters now, CutCall call) {
        return call.result() == CutCall.RESTART_REST
                && now.callNumber() != SyscallNumbers.RESTART_SYSCALL
                && SeccompCheck.mayObjectTo(thread, SyscallNumbers.RESTART_SYSCALL);
    }
}
