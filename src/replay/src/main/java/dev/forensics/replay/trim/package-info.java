/**
 * Cuts an incident down to its last seconds or to one process. {@link dev.forensics.replay.trim.IncidentTrimmer} is the
 * entry.
 *
 * <p>The unit is the <i>interval</i>: what one group did from a checkpoint, or from its birth, up to its next checkpoint.
 * Events mean nothing without the state before them, so an interval is kept whole or not at all. The pages and the
 * files that stay are those that the kept intervals name.
 */
package dev.forensics.replay.trim;
