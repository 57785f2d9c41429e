/**
 * What threads logged while their group was observed: calls with their data, and signals.
 *
 * <p>Nothing orders these events but their times. Each thread wrote its own, and the recorder stored them as it found
 * them, so {@link dev.forensics.trace.observed.ObservedLog} merges them when they are read. They say what a thread
 * did, and cannot be replayed.
 */
package dev.forensics.trace.observed;
