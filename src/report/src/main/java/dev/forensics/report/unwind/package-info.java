/**
 * Stacks and names, from one gdb that stays for the whole report. It gets the incident's ELF files under numbers for
 * names, and a small core for each stack, so nothing from a recording can become a command.
 */
package dev.forensics.report.unwind;
