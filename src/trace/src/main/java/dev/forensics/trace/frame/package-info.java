/**
 * The frame: one compressed, checksummed chunk with a header. The ring and the incident store the same frames, so
 * sealing copies a segment without decompressing it. {@code FormatLimits} bounds every size, since a reader may get a
 * file from anyone.
 */
package dev.forensics.trace.frame;
