/**
 * HotSpot 17 and 21.
 *
 * <p>libjvm exports the layouts of its C++ classes for debuggers ({@code VmStructs}). What those tables leave out, such
 * as the slots of an interpreted frame and the packing of numbers, is the same in all updates of a version, which is why
 * other versions are refused.
 *
 * <p>HotSpot itself walks a stack only from calls and safepoints. {@code FrameWalker} does the same, and {@code
 * RunningCode} gets there from any other instruction by looking ahead in the machine code. {@code ThrowSites} explains
 * how each throw is seen once, although no single function of the JVM sees them all.
 */
package dev.forensics.report.language.hotspot;
