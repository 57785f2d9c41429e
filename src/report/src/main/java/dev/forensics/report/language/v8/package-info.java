/**
 * Node.js, by reading V8's heap and stacks.
 *
 * <p>V8's code has no unwind tables, but chains frame pointers. A frame names its function. Its position is a bytecode
 * offset: an interpreted frame stores it, baseline code maps its pc to it, and optimised code has, for each call, the
 * description from which V8 would rebuild the interpreter's frames, inlined ones too. Between calls there is only a table of
 * source positions. {@code V8Stack} explains the moments at which the frame pointer is not the running code's.
 *
 * <p>A value is a tagged word: a small integer in its upper half, or an object's address plus one. Offsets come from the
 * {@code v8dbg_} constants that Node exports, and the others from {@code V8Version}.
 */
package dev.forensics.report.language.v8;
