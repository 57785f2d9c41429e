/**
 * A stopped process as the reader of a language sees it: memory, threads, the mapped ELF files, and native frames by the
 * unwind tables. An exact moment, an observed checkpoint and a gdb session all look the same. Everything in it is
 * untrusted, and damage gives zeros and fewer answers.
 */
package dev.forensics.report.process;
