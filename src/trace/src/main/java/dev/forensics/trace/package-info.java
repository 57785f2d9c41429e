/**
 * What a recording is made of, and how it is stored. Recording and replay meet only here.
 *
 * <p>The content is in {@code syscall}, {@code event}, {@code checkpoint} and {@code manifest}. Its two containers are
 * the {@code ring}, which is written while a service runs, and the {@code incident}, which is sealed from it. Both are
 * built on {@code frame}, {@code page} and {@code disk}, and neither looks inside events or checkpoints.
 * docs/formats.md has the layouts.
 */
package dev.forensics.trace;
