/**
 * All that is known of a recorded program's C library: the names of its files and functions, and its private
 * structures as they are on x86-64. Recording and replay work without any of it; signatures, reports and gdb use it to
 * explain.
 */
package dev.forensics.linux.glibc;
