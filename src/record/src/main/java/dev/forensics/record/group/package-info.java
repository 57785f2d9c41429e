/**
 * The model of a service: its processes, and the groups in which they share a token and a stream. A new recording mode
 * starts in the agent's token/modes.c, and then gets a {@link dev.forensics.record.group.GroupState} here.
 */
package dev.forensics.record.group;
