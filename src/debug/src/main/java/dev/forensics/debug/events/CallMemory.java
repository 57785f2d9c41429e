package dev.forensics.debug.events;

import dev.forensics.linux.proc.ProcessMemory;

/** What is known of a process's memory just after a call: all of it in a replay, and some excerpts if it was observed. */
interface CallMemory {
    /** Where a {@code struct mmsghdr} has the length of its message. */
    int MESSAGE_LENGTH_AT = 56;

    /** Shorter than asked where no more is known. */
    byte[] read(long address, int length);

    /** How many bytes the kernel wrote at an address. */
    long writtenAt(long address);

    /** The first bytes that went through {@code count} iovecs. */
    byte[] gather(long vectors, long count, boolean isSent, int wanted);

    /** The first bytes that went through the iovecs of a {@code struct msghdr}. */
    byte[] gatherMessage(long header, boolean isSent, int wanted);

    default boolean has(long address, int length) {
        return read(address, length).length == length;
    }

    /** Zero where nothing is known, like {@link #readInt}. */
    default long readLong(long address) {
        return ProcessMemory.littleEndian(Long.BYTES)
                .put(read(address, Long.BYTES))
                .getLong(0);
    }

    default int readInt(long address) {
        return ProcessMemory.littleEndian(Integer.BYTES)
                .put(read(address, Integer.BYTES))
                .getInt(0);
    }
}
