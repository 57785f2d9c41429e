/**
 * Answers gdb's packets. {@link dev.forensics.debug.gdb.protocol.GdbSession} hands each family of them to its class.
 */
package dev.forensics.debug.gdb.protocol;
