/** Whether a process's seccomp filters would let the agent work. */
package dev.forensics.record.sandbox;
