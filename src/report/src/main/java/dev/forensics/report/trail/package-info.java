/**
 * Follows a value backwards in time, from write to write, until it meets a constant, a system call or the start of the
 * window. The <i>trail</i> is what was seen on the way, and it says at which write the value went bad.
 */
package dev.forensics.report.trail;
