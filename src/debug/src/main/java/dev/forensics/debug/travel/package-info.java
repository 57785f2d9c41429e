/**
 * Going backwards through a replay, which is always going forwards from a copy of an earlier state.
 *
 * <p>A process's history is a row of <i>stretches</i>, one from each checkpoint, and a stretch is a row of the stream's
 * records. Some records are reached by running a thread's code, and that run is a <i>leg</i>. Between records the engine
 * does the work, and checks it as in any replay. Inside a leg a place is named by the moves that lead there: so many
 * visits of an address, counted by a probe in the process, and so many single steps.
 *
 * <p>A checkpoint of a time that was only observed is a stretch without records. Travel stops at the edges of such a time,
 * and crosses it in jumps from one checkpoint to the next.
 *
 * <p>To find the last time that something happened, an interval is played while the hits are noted. An interval with too
 * many is split, at a record or at a visit of the busy address, and its later part is searched first.
 */
package dev.forensics.debug.travel;
