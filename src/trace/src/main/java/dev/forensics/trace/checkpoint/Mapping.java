package dev.forensics.trace.checkpoint;

import dev.forensics.linux.sys.Kernel;
import dev.forensics.trace.Decoder;
import dev.forensics.trace.Encoder;

/**
 * A stretch of a process's address space. {@code backing} is the id of a stored file or of a shared object, and
 * {@code offset} the position in it; for a file that is not ELF the stored copy may be only a part.
 */
public record Mapping(long start, long end, int protection, Kind kind, long backing, long offset, String name) {
    /** Where the pages come from that a checkpoint does not hold. The order is part of the format. */
    public enum Kind {
        ANONYMOUS,
        FILE,
        SHARED,
        STACK,
        VDSO,
        /** The kernel's clock pages. Only the recording agent ever reads them. */
        KERNEL_DATA
    }

    public static Mapping anonymous(long start, long end, int protection) {
        return new Mapping(start, end, protection, Kind.ANONYMOUS, 0, 0, "");
    }

    public long length() {
        return end - start;
    }

    public boolean contains(long address) {
        return address >= start && address < end;
    }

    public boolean isExecutable() {
        return (protection & Kernel.PROT_EXEC) != 0;
    }

    public boolean isWritable() {
        return (protection & Kernel.PROT_WRITE) != 0;
    }

    /** The same content at other bounds, which may lie inside or outside the present ones. */
    public Mapping withBounds(long from, long to) {
        return new Mapping(from, to, protection, kind, backing, backing == 0 ? 0 : offset + from - start, name);
    }

    public Mapping withProtection(int changed) {
        return new Mapping(start, end, changed, kind, backing, offset, name);
    }

    public Mapping movedBy(long distance) {
        return new Mapping(start + distance, end + distance, protection, kind, backing, offset, name);
    }

    public void encode(Encoder out) {
        encodeAfterStart(out.pagesAfter(0, start));
    }

    public void encodeAfterStart(Encoder out) {
        out.pagesAfter(start, end).varint(protection).varint(Encoder.positionOf(kind));
        out.varint(backing).pagesAfter(0, offset).string(name);
    }

    public static Mapping decode(Decoder in) {
        long start = in.pagesAfter(0);
        long end = in.pagesAfter(start);
        in.require(start < end);
        int protection = (int) in.varint() & 7;
        return new Mapping(
                start,
                end,
                protection,
                in.choice(Kind.values(), in.varint()),
                in.varint(),
                in.pagesAfter(0),
                in.string());
    }
}
