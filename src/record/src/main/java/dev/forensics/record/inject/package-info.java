/**
 * Everything done to a process under ptrace: stopping it, mapping the agent, and waking its threads. The recorder may
 * die between any two steps, and the process must then go on as it was.
 */
package dev.forensics.record.inject;
