package dev.forensics.record.sandbox;

import dev.forensics.agent.Abi;
import dev.forensics.linux.ForensicsException;
import dev.forensics.linux.log.Log;
import dev.forensics.linux.proc.ProcFiles;
import dev.forensics.trace.syscall.SyscallNumbers;
import dev.forensics.x86.cpu.Registers;
import dev.forensics.x86.ptrace.StoppedTracee;
import dev.forensics.x86.ptrace.Tracee;
import dev.forensics.x86.ptrace.UserRegisters;
import java.util.HashSet;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import org.slf4j.Logger;

/**
 * The two calls of the injection stub for which the recorder suspends a filter that makes them fail. Another process
 * might change the stub or its page meanwhile, so each is judged by its registers at the kernel's entry, and passes once.
 * The sockets are connected for good, and so can reach only each other.
 */
public final class StubExemption {
    static final Set<Integer> CALLS = Set.of(SyscallNumbers.SOCKETPAIR, SyscallNumbers.RECVMSG);

    private static final Logger LOG = Log.of(StubExemption.class);
    private static final int AF_UNIX = 1;
    private static final int SEQUENCED_AND_CLOSED_ON_EXEC = 0x80005;
    private static final int OPTION_SUSPEND_SECCOMP = 0x200000;

    private final StoppedTracee thread;
    private final int tid;
    private final Set<Long> exempted = new HashSet<>();
    private Optional<Set<String>> earlierSockets = Optional.empty();

    public StubExemption(StoppedTracee thread) {
        this.thread = thread;
        this.tid = thread.tid();
    }

    /** The kernel stops a thread before it asks the filters, and again at the end of the call. */
    public void atCallStop(boolean isEntry) {
        UserRegisters call = thread.registers();
        if (!isEntry || !covers(call.callNumber(), call.program())) {
            thread.setOptions(Tracee.OPTION_MARK_CALLS);
            return;
        }
        try {
            thread.setOptions(Tracee.OPTION_MARK_CALLS | OPTION_SUSPEND_SECCOMP);
        } catch (ForensicsException e) {
            LOG.debug(
                    "thread {} stays under its filter, which takes CAP_SYS_ADMIN to suspend: {}", tid, e.getMessage());
        }
    }

    private boolean covers(long number, Registers registers) {
        if (number == SyscallNumbers.SOCKETPAIR && isOwnPair(registers) && exempted.add(number)) {
            earlierSockets = Optional.of(
                    ProcFiles.descriptors(tid).stream().map(this::target).collect(Collectors.toSet()));
            return true;
        }
        return number == SyscallNumbers.RECVMSG
                && earlierSockets
                        .filter(earlier -> !earlier.contains(target((int) registers.callArgument(0))))
                        .isPresent()
                && exempted.add(number);
    }

    private String target(int descriptor) {
        return ProcFiles.link(tid, "fd/" + descriptor);
    }

    private static boolean isOwnPair(Registers registers) {
        return registers.callArgument(0) == AF_UNIX
                && registers.callArgument(1) == SEQUENCED_AND_CLOSED_ON_EXEC
                && registers.callArgument(2) == 0
                && registers.callArgument(3) == Abi.BOOT_PAGE;
    }
}
