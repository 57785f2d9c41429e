/**
 * A server for gdb's remote protocol, in three layers. {@code transport} moves packets, {@code protocol} knows what they
 * say, and {@code inferior} is the target: the recorded process as a debugger expects one to be.
 */
package dev.forensics.debug.gdb;
