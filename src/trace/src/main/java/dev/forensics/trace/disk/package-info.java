/**
 * Files as the ring and the incident need them: positional, atomic, checksummed, and with a full disk as an error.
 */
package dev.forensics.trace.disk;
