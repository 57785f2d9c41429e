/**
 * Copies of an incident's ELF files for gdb and elfutils. Those print names as they find them, so the paths and the
 * names inside the files are made harmless first.
 */
package dev.forensics.debug.sysroot;
