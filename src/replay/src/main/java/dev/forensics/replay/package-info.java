/**
 * Replays a whole incident, and says whether it was faithful. {@link dev.forensics.replay.Replayer} is the entry.
 *
 * <p>A long recording is split at checkpoints into <i>parts</i>, which are replayed side by side. Each verifies the
 * checkpoint that the next one starts from, so together they check what a single replay would.
 */
package dev.forensics.replay;
