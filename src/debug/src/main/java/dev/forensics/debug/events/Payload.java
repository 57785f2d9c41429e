package dev.forensics.debug.events;

import dev.forensics.linux.proc.ProcessMemory;
import dev.forensics.trace.syscall.Output;
import dev.forensics.trace.syscall.Shape;
import dev.forensics.trace.syscall.SyscallNumbers;
import java.io.ByteArrayOutputStream;
import java.util.Optional;
import java.util.Set;

/** The first bytes that a call received or sent, and the argument through which they went. */
record Payload(int argument, boolean isSent, String quoted) {
    private static final Set<Integer> PLAIN_READS =
            Set.of(SyscallNumbers.READ, SyscallNumbers.PREAD64, SyscallNumbers.RECVFROM);
    private static final int IOVEC_BYTES = 16;
    private static final int MOST_IOVECS = 1024;
    private static final int MESSAGE_IOVECS_AT = 16;
    private static final int MESSAGE_HEADER_BYTES = 56;

    /** Of several messages, it is the first. */
    static Optional<Payload> of(PlayedCall call, int mostBytes) {
        if (call.failed()) {
            return Optional.empty();
        }
        ProcessMemory memory = call.memory();
        for (Output output : call.row().outputs()) {
            long address = call.arguments()[output.argument()];
            long length = call.result();
            byte[] bytes;
            switch (output.shape()) {
                case RESULT, SENT -> {
                    if (output.shape() == Shape.RESULT && !PLAIN_READS.contains(call.number())) {
                        continue;
                    }
                    length = output.shape() == Shape.RESULT ? call.writtenAt(output.argument()) : length;
                    bytes = memory.read(address, (int) Math.max(0, Math.min(length, mostBytes)));
                }
                case IOVEC, SENT_IOVEC ->
                    bytes = gather(
                            memory, address, call.arguments()[output.countArgument()], Math.min(length, mostBytes));
                case MSGHDR, SENT_MSGHDR, MMSGHDR, SENT_MMSGHDR -> {
                    if (output.shape() == Shape.MMSGHDR || output.shape() == Shape.SENT_MMSGHDR) {
                        length = length == 0 ? 0 : memory.readInt(address + MESSAGE_HEADER_BYTES);
                    }
                    long vectors = address + MESSAGE_IOVECS_AT;
                    bytes = gather(
                            memory,
                            memory.readLong(vectors),
                            memory.readLong(vectors + Long.BYTES),
                            Math.min(length, mostBytes));
                }
                default -> {
                    continue;
                }
            }
            return Optional.of(new Payload(
                    output.argument(), output.shape().isSent(), Quoting.quote(bytes, bytes.length < length)));
        }
        return Optional.empty();
    }

    private static byte[] gather(ProcessMemory memory, long vectors, long count, long wanted) {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        for (long index = 0; index < Math.min(count, MOST_IOVECS) && bytes.size() < wanted; index++) {
            long vector = vectors + index * IOVEC_BYTES;
            long length = Math.max(0, Math.min(memory.readLong(vector + Long.BYTES), wanted - bytes.size()));
            bytes.writeBytes(memory.read(memory.readLong(vector), (int) length));
        }
        return bytes.toByteArray();
    }
}
