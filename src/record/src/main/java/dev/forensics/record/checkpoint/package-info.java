/**
 * When segments and checkpoints begin, and how one is taken. Most pages are copied while the group runs, in steps short
 * enough that the same thread can go on answering agents.
 */
package dev.forensics.record.checkpoint;
