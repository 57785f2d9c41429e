package dev.forensics.debug.events;

import dev.forensics.linux.proc.ProcessMemory;
import dev.forensics.trace.event.EventCursor;
import java.io.ByteArrayOutputStream;
import java.util.List;

/** That of a process in which a call has just been replayed. */
@SuppressWarnings("ArrayRecordComponent") // Never compared.
record ReplayedMemory(ProcessMemory memory, long[] arguments, List<EventCursor.Effect> effects) implements CallMemory {
    private static final int IOVEC_BYTES = 16;
    private static final int MOST_IOVECS = 1024;
    private static final int MESSAGE_IOVECS_AT = 16;

    @Override
    public byte[] read(long address, int length) {
        return memory.read(address, length);
    }

    @Override
    public long writtenAt(long address) {
        return effects.stream()
                .filter(effect -> !effect.sent()
                        && (effect.argument() < 0 ? effect.address() : arguments[effect.argument()]) == address)
                .mapToLong(EventCursor.Effect::length)
                .findFirst()
                .orElse(0);
    }

    @Override
    public byte[] gather(long vectors, long count, boolean isSent, int wanted) {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        for (long index = 0; index < Math.min(count, MOST_IOVECS) && bytes.size() < wanted; index++) {
            long vector = vectors + index * IOVEC_BYTES;
            long length = Math.max(0, Math.min(readLong(vector + Long.BYTES), wanted - bytes.size()));
            bytes.writeBytes(read(readLong(vector), (int) length));
        }
        return bytes.toByteArray();
    }

    @Override
    public byte[] gatherMessage(long header, boolean isSent, int wanted) {
        long vectors = header + MESSAGE_IOVECS_AT;
        return gather(readLong(vectors), readLong(vectors + Long.BYTES), isSent, wanted);
    }
}
