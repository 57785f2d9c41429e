/** Reads what recording needs from an untrusted ELF file: its segments, and where functions lie. */
package dev.forensics.linux.elf;
