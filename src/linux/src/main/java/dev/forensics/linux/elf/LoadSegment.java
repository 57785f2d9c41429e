package dev.forensics.linux.elf;

/** A PT_LOAD entry. Its file range always lies inside the file. */
public record LoadSegment(long fileOffset, long fileSize, long address, boolean executable) {

    /** The file offset after the segment's last byte. */
    public long fileEnd() {
        return fileOffset + fileSize;
    }
}
