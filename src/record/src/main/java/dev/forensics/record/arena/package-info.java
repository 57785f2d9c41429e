/**
 * The memory through which the recorder and the agents talk: the service's arena, and each process's event buffer,
 * mailbox and gate. A process may have written anything to any of it.
 */
package dev.forensics.record.arena;
