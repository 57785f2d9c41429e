package dev.forensics.record.api;

/**
 * All or part of one write to a service's standard output or error.
 *
 * @param process its serial
 * @param stream 1 or 2
 * @param timeNs just after the write, on the monotonic clock
 */
@SuppressWarnings("ArrayRecordComponent") // Never compared.
public record OutputPiece(long process, int tid, int stream, long timeNs, byte[] text) {}
