/** Reads what recording needs from an untrusted ELF file: segments, the build id, and where functions lie. */
package dev.forensics.linux.elf;
