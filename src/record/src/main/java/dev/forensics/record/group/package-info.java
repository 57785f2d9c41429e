/**
 * The model of a service: its processes, and the groups in which they share a token and a stream. A group's states are
 * {@link dev.forensics.record.group.GroupState}, so a new recording mode begins there.
 */
package dev.forensics.record.group;
