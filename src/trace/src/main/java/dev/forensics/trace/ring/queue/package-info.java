/** A segment's frames in Chronicle Queue, which no other package uses. {@code Queues} says how and why. */
package dev.forensics.trace.ring.queue;
