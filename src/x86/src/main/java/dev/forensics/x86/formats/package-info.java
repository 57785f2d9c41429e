/** A thread's registers as other tools expect them: in gdb's remote protocol, and in a core's notes. */
package dev.forensics.x86.formats;
