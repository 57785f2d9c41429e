package dev.forensics.trace.frame;

import com.github.luben.zstd.Zstd;
import com.github.luben.zstd.ZstdException;
import dev.forensics.trace.disk.Binary;
import dev.forensics.trace.disk.DamageException;
import dev.forensics.trace.disk.DataFile;
import dev.forensics.trace.page.PageAddresses;
import java.io.IOException;

/** A view of a frame at the start of an array. Its producer may reuse the array for the next frame. */
public final class Frame {
    public final FrameHeader header;
    public final byte[] bytes;

    public Frame(FrameHeader header, byte[] bytes) {
        this.header = header;
        this.bytes = bytes;
    }

    /** Reads the frame at {@code position}, which must end within the file. */
    public static Frame read(DataFile file, long position) throws IOException {
        FrameHeader header = FrameHeader.parse(file.read(position, FrameHeader.BYTES), 0);
        if (header.frameLength() > file.size() - position) {
            throw new DamageException("it ends inside a frame");
        }
        return new Frame(header, file.read(position, header.frameLength()));
    }

    public int length() {
        return header.frameLength();
    }

    public void verifyChecksums() throws DamageException {
        verifyAddresses();
        if (Binary.checksum(bytes, header.bodyOffset(), header.bodyLength()) != header.bodyChecksum()) {
            throw new DamageException("a frame's content has a wrong checksum");
        }
    }

    /** Needs only the bytes before the body. */
    public long[] addresses() throws DamageException {
        verifyAddresses();
        long[] addresses = Binary.toLongs(bytes, FrameHeader.BYTES, header.pageCount());
        if (!PageAddresses.areAligned(addresses)) {
            throw new DamageException("a page's address is not a multiple of 4096");
        }
        return addresses;
    }

    public long[] ranges() throws DamageException {
        long[] ranges = Binary.toLongs(payload(), 0, header.rawLength() / Long.BYTES);
        if (!PageAddresses.areSortedRanges(ranges)) {
            throw new DamageException("a list of address ranges is not sorted");
        }
        return ranges;
    }

    public byte[] payload() throws DamageException {
        byte[] payload = new byte[header.rawLength()];
        decompressInto(payload);
        return payload;
    }

    public void decompressInto(byte[] payload) throws DamageException {
        verifyChecksums();
        long length;
        try {
            length = Zstd.decompressByteArray(
                    payload, 0, header.rawLength(), bytes, header.bodyOffset(), header.bodyLength());
        } catch (ZstdException e) {
            throw new DamageException("a frame cannot be decompressed", e);
        }
        if (length != header.rawLength()) {
            throw new DamageException("a frame's content is shorter than its header says");
        }
    }

    /** Makes every check that any later use of the frame would make. */
    public void verify() throws DamageException {
        addresses();
        if (header.type() == FrameType.RETAIN) {
            ranges();
        } else {
            payload();
        }
    }

    private void verifyAddresses() throws DamageException {
        if (Binary.checksum(bytes, FrameHeader.BYTES, header.pageCount() * Long.BYTES) != header.addressChecksum()) {
            throw new DamageException("a frame's page addresses have a wrong checksum");
        }
    }
}
