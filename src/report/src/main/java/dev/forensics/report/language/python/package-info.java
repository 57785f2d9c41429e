/**
 * CPython 3.11 to 3.13, also stripped. Everything is reached from the exported {@code _PyRuntime}.
 *
 * <p>Each call of the interpreter's loop keeps a small record on the C stack, and the Python frames that it runs lead up to
 * that record. Its address says where those frames belong among the native ones, so no symbol is needed to merge them.
 *
 * <p>The loop calls {@code PyTraceBack_Here} for each frame that an exception enters. The first such call, while the
 * exception has no traceback yet, is its throw.
 */
package dev.forensics.report.language.python;
