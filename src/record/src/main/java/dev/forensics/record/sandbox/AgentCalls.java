package dev.forensics.record.sandbox;

import dev.forensics.agent.Abi;
import dev.forensics.agent.Binaries;
import dev.forensics.record.image.BootMapping;
import dev.forensics.trace.syscall.SyscallNumbers;
import dev.forensics.trace.syscall.SyscallTable;
import dev.forensics.x86.code.VdsoRewriter;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.LongBuffer;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import java.util.stream.IntStream;

/** Every call that a process makes only because it is recorded. The agent's build notes them: see call_notes.h. */
public final class AgentCalls {
    private static final int ARGUMENTS = 6;

    public static final List<Call> ALL = derive(false);

    /** Those of the injection stub, which runs at an address of the program's. */
    static final List<Call> OF_STUB = derive(true);

    /** On a busy socket the agent puts some of these in the place of others, unless a filter objects to any. */
    static final List<Call> ON_SOCKETS = IntStream.of(
                    SyscallNumbers.READ,
                    SyscallNumbers.WRITE,
                    SyscallNumbers.WRITEV,
                    SyscallNumbers.RECVFROM,
                    SyscallNumbers.SENDTO,
                    SyscallNumbers.SENDMSG,
                    SyscallNumbers.GETSOCKOPT)
            .mapToObj(number -> new Call(number, Collections.nCopies(ARGUMENTS, OptionalLong.empty())))
            .toList();

    /**
     * A call that the injection stub or the agent makes on its own behalf.
     *
     * @param arguments those that are always the same
     */
    public record Call(int number, List<OptionalLong> arguments) {
        private static final int MADV_FREE = 8;
        private static final int MADV_COLD = 20;
        private static final int MADV_DONTNEED_LOCKED = 24;

        /** How much the agent depends on a call. */
        enum Need {
            ESSENTIAL,
            /** Essential, but made only for a thread that has registered rseq. */
            FOR_RSEQ,
            MAY_FAIL,
            /** Can be switched off for a process, whose checkpoints then copy every resident page. */
            FOR_WRITE_TRACKING
        }

        static Call withAnyArguments(int number) {
            return new Call(number, List.of());
        }

        public String name() {
            return SyscallTable.name(number);
        }

        Need need() {
            return switch (number) {
                case SyscallNumbers.SCHED_YIELD, SyscallNumbers.ARCH_PRCTL, SyscallNumbers.KILL, SyscallNumbers.MSYNC ->
                    Need.MAY_FAIL;
                case SyscallNumbers.MADVISE -> isOptionalAdvice() ? Need.MAY_FAIL : Need.ESSENTIAL;
                case SyscallNumbers.RSEQ -> Need.FOR_RSEQ;
                case SyscallNumbers.USERFAULTFD -> Need.FOR_WRITE_TRACKING;
                default -> Need.ESSENTIAL;
            };
        }

        /** Without these, an agent cannot leave by itself. */
        private boolean isOptionalAdvice() {
            long advice = arguments.get(2).orElse(-1);
            return advice == MADV_COLD || advice == MADV_DONTNEED_LOCKED;
        }

        /** The call of the program that it accompanies, if it is made only then. */
        Optional<Call> prompt() {
            return switch (number) {
                case SyscallNumbers.ACCESS -> Optional.of(withAnyArguments(SyscallNumbers.EXECVE));
                case SyscallNumbers.MLOCK2,
                        SyscallNumbers.MUNLOCK,
                        SyscallNumbers.MLOCKALL,
                        SyscallNumbers.MUNLOCKALL -> Optional.of(withAnyArguments(SyscallNumbers.MLOCKALL));
                case SyscallNumbers.SHMCTL -> Optional.of(withAnyArguments(SyscallNumbers.SHMAT));
                case SyscallNumbers.MADVISE ->
                    Optional.of(this).filter(call -> arguments.get(2).equals(OptionalLong.of(MADV_FREE)));
                default -> Optional.empty();
            };
        }
    }

    private AgentCalls() {}

    private static List<Call> derive(boolean isOnlyOfStub) {
        Set<Call> calls = new LinkedHashSet<>();
        LongBuffer notes = ByteBuffer.wrap(Binaries.CALL_NOTES.read())
                .order(ByteOrder.LITTLE_ENDIAN)
                .asLongBuffer();
        while (notes.hasRemaining()) {
            long number = notes.get();
            long known = notes.get();
            List<OptionalLong> arguments = new ArrayList<>();
            for (int index = 0; index < ARGUMENTS; index++) {
                long value = notes.get();
                arguments.add((known >> index & 1) != 0 ? OptionalLong.of(value) : OptionalLong.empty());
            }
            if (number >= 0 && (!isOnlyOfStub || (known & Abi.NOTE_IS_OF_STUB) != 0)) {
                calls.add(new Call((int) number, arguments));
            }
        }
        OptionalLong any = OptionalLong.empty();
        for (BootMapping mapping : BootMapping.kinds()) {
            calls.add(new Call(
                    SyscallNumbers.MMAP,
                    List.of(any, any, OptionalLong.of(mapping.protection()), OptionalLong.of(mapping.flags()))));
        }
        if (!isOnlyOfStub) {
            VdsoRewriter.CALLS_OF_TRAMPOLINES.forEach(number -> calls.add(Call.withAnyArguments(number)));
        }
        return List.copyOf(calls);
    }
}
