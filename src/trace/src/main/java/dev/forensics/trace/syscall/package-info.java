/**
 * The one table that describes every x86-64 system call. The agent's table, replay, decoding and docs/syscalls.md all
 * follow from it.
 *
 * <p>A row says what the arguments mean, whether the call can wait, and which memory the kernel writes. The last must
 * be exact: a write that the row misses makes replay diverge, and a size that is too large can fault. A call whose
 * writes no {@link dev.forensics.trace.syscall.Shape} expresses is left to the fallback, which is slow but finds the
 * writes by itself.
 *
 * <p>Rows are declared by area in the classes named {@code *Calls} and {@code *Commands}, in the language that {@code
 * Row} explains. The table is built while a recorded program waits to start, so that code avoids lambdas, streams and
 * regular expressions, which are slow in a cold JVM.
 */
package dev.forensics.trace.syscall;
