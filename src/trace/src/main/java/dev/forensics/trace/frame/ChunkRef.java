package dev.forensics.trace.frame;

/**
 * One chunk of an incident.
 *
 * @param index position in the chunks of an incident
 * @param stream the stream, or the space for PAGES and RETAIN
 * @param length bytes of the payload
 * @param storedLength bytes that the chunk takes in the file
 */
public record ChunkRef(int index, int segment, ChunkKind kind, long stream, int length, int storedLength) {
    /** The segment number of the base image's chunks. */
    public static final int BASE_SEGMENT = -1;
}
