/**
 * Plays one group's stream, and holds the result against the next checkpoint. {@link
 * dev.forensics.replay.engine.GroupReplay} is the entry.
 *
 * <p>Runs of calls and clock reads are <i>fed</i> to an agent inside the process, which answers them without a stop.
 * Everything rare is played through ptrace. A preemption has no call to mark it, so its moment is found by its
 * <i>fingerprint</i>: the first time that the thread reaches the same whole state.
 */
package dev.forensics.replay.engine;
