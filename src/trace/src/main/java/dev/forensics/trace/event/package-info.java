/**
 * The events of a group's stream, as docs/events.md defines them. Frequent ones are read in place by {@code
 * EventCursor}, and only rare ones become objects.
 */
package dev.forensics.trace.event;
