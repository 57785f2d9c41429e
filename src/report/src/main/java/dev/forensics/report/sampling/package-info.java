/** Which stacks are behind a process's use of time or of memory, from samples that are taken while it is replayed. */
package dev.forensics.report.sampling;
