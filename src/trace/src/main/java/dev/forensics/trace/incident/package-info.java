/**
 * The incident file: frames between a header and an index. {@code IncidentFile} reads it, and {@code IncidentWriter}
 * writes it. Every frame describes itself, so a file that has lost its index can be salvaged by a scan.
 */
package dev.forensics.trace.incident;
