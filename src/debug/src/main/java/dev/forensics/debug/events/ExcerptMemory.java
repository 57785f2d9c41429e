package dev.forensics.debug.events;

import dev.forensics.trace.observed.ObservedEvent.Excerpt;
import dev.forensics.trace.observed.ObservedEvent.Use;
import java.io.ByteArrayOutputStream;
import java.util.List;
import java.util.stream.Stream;

/** What an observed call kept. That has no iovecs, but their buffers come in order. */
record ExcerptMemory(List<Excerpt> excerpts) implements CallMemory {
    /** Where a {@code struct msghdr} has the length of its control data. The message's own buffers are logged after that. */
    private static final int CONTROL_LENGTH_AT = 40;

    @Override
    public byte[] read(long address, int length) {
        for (Excerpt excerpt : excerpts) {
            long offset = address - excerpt.address();
            if (offset >= 0 && offset < excerpt.bytes().remaining()) {
                return copy(excerpt, (int) offset, length);
            }
        }
        return new byte[0];
    }

    private static byte[] copy(Excerpt excerpt, int offset, int most) {
        byte[] bytes = new byte[Math.min(most, excerpt.bytes().remaining() - offset)];
        excerpt.bytes().get(excerpt.bytes().position() + offset, bytes);
        return bytes;
    }

    @Override
    public long writtenAt(long address) {
        return used(Use.WRITTEN)
                .filter(excerpt -> excerpt.address() == address)
                .mapToLong(Excerpt::length)
                .findFirst()
                .orElse(0);
    }

    @Override
    public byte[] gather(long vectors, long count, boolean isSent, int wanted) {
        return join(used(isSent ? Use.SENT : Use.WRITTEN), wanted);
    }

    @Override
    public byte[] gatherMessage(long header, boolean isSent, int wanted) {
        return join(
                isSent
                        ? used(Use.SENT)
                        : used(Use.WRITTEN)
                                .dropWhile(excerpt -> excerpt.address() != header + CONTROL_LENGTH_AT)
                                .skip(1),
                wanted);
    }

    private Stream<Excerpt> used(Use use) {
        return excerpts.stream().filter(excerpt -> excerpt.use() == use);
    }

    private static byte[] join(Stream<Excerpt> pieces, int wanted) {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        for (Excerpt piece : pieces.toList()) {
            bytes.writeBytes(copy(piece, 0, wanted - bytes.size()));
            if (piece.isCut()) {
                break;
            }
        }
        return bytes.toByteArray();
    }
}
