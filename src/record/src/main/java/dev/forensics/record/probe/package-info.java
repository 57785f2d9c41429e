/**
 * Keeps the kernel's uprobes out of a recording.
 *
 * <p>A tracer may set and remove them at any moment, and no event marks that or a hit. So the recording shows the program
 * without them: {@link dev.forensics.record.probe.ProbedCode} takes them out of every page that is read, and the kernel's
 * trampolines are no part of the process. What cannot be taken out is a return address that a probe has replaced, since
 * only the kernel knows the real one: see {@link dev.forensics.record.probe.ReplacedReturns} and probes.c.
 */
package dev.forensics.record.probe;
