/**
 * What one instruction reads and writes, so that a value can be followed backwards without knowing the instruction
 * set.
 */
package dev.forensics.x86.dataflow;
