package dev.forensics.debug.events;

import dev.forensics.trace.syscall.Output;
import dev.forensics.trace.syscall.SyscallNumbers;
import java.util.Optional;
import java.util.Set;

/**
 * The first bytes that a call received or sent, and the argument through which they went.
 *
 * @param shown how many of the {@code length} bytes are quoted
 */
record Payload(int argument, boolean isSent, String quoted, int shown, long length) {
    private static final Set<Integer> PLAIN_READS =
            Set.of(SyscallNumbers.READ, SyscallNumbers.PREAD64, SyscallNumbers.RECVFROM);

    /** Of several messages, it is the first. */
    static Optional<Payload> of(RecordedCall call, int mostBytes) {
        if (call.failed()) {
            return Optional.empty();
        }
        CallMemory memory = call.memory();
        for (Output output : call.row().outputs()) {
            long address = call.arguments()[output.argument()];
            boolean isSent = output.shape().isSent();
            long length = lengthOf(call, output);
            int wanted = (int) Math.max(0, Math.min(length, mostBytes));
            byte[] bytes = switch (output.shape()) {
                case RESULT -> PLAIN_READS.contains(call.number()) ? memory.read(address, wanted) : null;
                case SENT -> memory.read(address, wanted);
                case IOVEC, SENT_IOVEC ->
                    memory.gather(address, call.arguments()[output.countArgument()], isSent, wanted);
                case MSGHDR, SENT_MSGHDR, MMSGHDR, SENT_MMSGHDR -> memory.gatherMessage(address, isSent, wanted);
                default -> null;
            };
            if (bytes != null) {
                return Optional.of(new Payload(
                        output.argument(), isSent, Quoting.quote(bytes, bytes.length < length), bytes.length, length));
            }
        }
        return Optional.empty();
    }

    private static long lengthOf(RecordedCall call, Output output) {
        return switch (output.shape()) {
            case RESULT -> call.writtenAt(output.argument());
            case MMSGHDR, SENT_MMSGHDR ->
                call.result() == 0
                        ? 0
                        : call.memory().readInt(call.arguments()[output.argument()] + CallMemory.MESSAGE_LENGTH_AT);
            default -> call.result();
        };
    }
}
