/** The way from the recorder's thread into the ring: a bounded queue, and the thread that compresses and writes. */
package dev.forensics.record.ring;
