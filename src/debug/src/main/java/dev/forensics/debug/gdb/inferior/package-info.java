/**
 * The recorded process as a debugger expects one to be. gdb holds threads still and writes to memory, and a recording
 * allows neither: threads that ran unwatched are run again, and a write goes to a throw-away copy.
 */
package dev.forensics.debug.gdb.inferior;
