/**
 * Replays with something added to the processes, such as code that logs values, without a change to what is verified.
 *
 * <p>{@link dev.forensics.debug.probe.WatchedReplay} plays and verifies as any replay does, and gives each process a
 * watch that stands around every run of its code. {@link dev.forensics.debug.probe.ScriptWatch} leads instructions
 * through a script there. Its jumps are in the code only while the engine would not look, and its memory is outside the
 * engine's model of the address space. So checkpoints, fingerprints and forks see the program alone.
 */
package dev.forensics.debug.probe;
