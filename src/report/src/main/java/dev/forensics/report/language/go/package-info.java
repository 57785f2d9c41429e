/**
 * Go, from what its runtime needs for itself and stripping therefore leaves. The table of functions gives frame sizes,
 * lines and inlined calls. The descriptors of types give the layouts of the scheduler's structures, and the contents of
 * any interface value. Only the names and places of variables take DWARF.
 *
 * <p>Go does not unwind for a panic until it is recovered, so the throw is still on the stack when the process ends.
 */
package dev.forensics.report.language.go;
