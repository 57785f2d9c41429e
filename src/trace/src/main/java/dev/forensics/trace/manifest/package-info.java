/**
 * What an incident holds, as JSON. The recorder leaves a {@code Note} in the ring for each fact, and the {@code
 * Manifest} is made from the notes that are left at sealing.
 */
package dev.forensics.trace.manifest;
