/** Reads an incident's streams without running anything: the events of each group in order, and whose turn it is. */
package dev.forensics.replay.stream;
