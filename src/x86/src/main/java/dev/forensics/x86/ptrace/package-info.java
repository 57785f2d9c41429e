/** A thread under ptrace, with the register layouts that the kernel has for x86-64. */
package dev.forensics.x86.ptrace;
