/**
 * Changes to a process that its agent cannot log: what a new mapping holds, rewritten code, and writes that arrive
 * through a file or from another process. The recorder adds them to the stream while the token's holder waits.
 */
package dev.forensics.record.change;
