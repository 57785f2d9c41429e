/**
 * Rust. Its frames are native ones, with readable names and with the variables that the debug data describes.
 *
 * <p>The compiler orders a struct's fields as it likes, and a stripped binary names no function. So a panic is not read
 * by a layout for each version: it is recognised by its shape, where it leaves Rust for the unwinder or for {@code abort}.
 */
package dev.forensics.report.language.rust;
