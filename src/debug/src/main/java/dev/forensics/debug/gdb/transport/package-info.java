/** Moves the packets of gdb's remote protocol over a socket that only this machine can reach. */
package dev.forensics.debug.gdb.transport;
