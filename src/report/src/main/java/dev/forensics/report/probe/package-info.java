/**
 * {@code forensics probe}: a log line that is added after the fact. A place and its expressions are compiled into a script
 * that runs inside the replayed process, and copies the values into a log. Each value's {@code ValueFormat} turns its
 * part of that log into text.
 *
 * <p>For machine code, gdb knows the places, the variables and their types. In Python the script sees each bytecode begin,
 * and reads the interpreter's frames and objects itself.
 */
package dev.forensics.report.probe;
