/** Evaluating a seccomp filter for a call of which only some arguments are known. */
package dev.forensics.linux.seccomp;
