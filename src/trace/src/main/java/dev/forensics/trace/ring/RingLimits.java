package dev.forensics.trace.ring;

/**
 * How much a ring keeps. The byte limits win over the window.
 *
 * @param windowNs {@link Long#MAX_VALUE} keeps everything
 * @param maxBaseBytes for the base image and the mapped files together
 */
public record RingLimits(long windowNs, long maxRingBytes, long maxBaseBytes) {}
