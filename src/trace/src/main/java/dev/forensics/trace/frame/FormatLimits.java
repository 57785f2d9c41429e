package dev.forensics.trace.frame;

import dev.forensics.trace.page.PageTable;

/** The sizes and counts that are written and accepted. docs/formats.md lists them. */
public final class FormatLimits {
    public static final int MAX_PAYLOAD_BYTES = 64 << 20;
    public static final int MAX_PAGES_PER_CHUNK = 256;
    public static final int MAX_FRAMES = 1 << 22;
    public static final int MAX_FILES = 1 << 18;
    public static final long MAX_FILE_BYTES = 1L << 40;
    public static final int FILE_BLOCK_BYTES = 256 << 10;

    /** A frame's payload is at most this many times larger than the frame, which rules out decompression bombs. */
    static final int MAX_EXPANSION = 1024;

    /** Blocks of a {@link PageTable} in one space: 64 GiB of adjacent pages. */
    public static final int MAX_PAGE_BLOCKS = 1 << 19;

    private FormatLimits() {}
}
