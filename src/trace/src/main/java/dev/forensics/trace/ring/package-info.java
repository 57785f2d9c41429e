/**
 * The recent past of one service, on disk and within limits. {@code Ring} is the way in.
 *
 * <p>Checkpoints are incremental, so the oldest segment cannot just be dropped: later ones still need its pages.
 * Eviction <i>folds</i> those into the base image. A kill at any step leaves the state before the fold or the one
 * after it. A {@code RingSnapshot} holds eviction back while an incident is sealed from it.
 */
package dev.forensics.trace.ring;
