/**
 * Reads DWARF 2 to 5 as Go and Rust write it: which functions are active at an address, their lines and variables, and
 * where those lie. gdb cannot do this for a report, since it is given a thread's stack and nothing that it points to.
 *
 * <p>The data is untrusted. Damage ends the reading of a unit with {@code DamagedDwarfException}, which the public
 * methods turn into fewer answers.
 */
package dev.forensics.report.language.dwarf;
