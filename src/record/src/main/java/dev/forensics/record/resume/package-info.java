/**
 * Lets a thread go on with a call that an attach or a detach has cut short.
 *
 * <p>Both must get every thread out of the kernel, and the kernel treats that like a signal: a write returns what it has
 * moved so far, and a wait forgets how long it has lasted. {@link dev.forensics.record.resume.Remainder} works out the
 * calls that make up the rest. The thread makes them in a few instructions that need no agent, and then returns to the
 * program with the result of the whole.
 */
package dev.forensics.record.resume;
