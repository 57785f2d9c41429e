/** Writes an ELF core of any moment. */
package dev.forensics.debug.corefile;
