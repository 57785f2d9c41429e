/**
 * What a checkpoint needs of memory: which pages were written, what shared objects hold, and copies of mapped files.
 */
package dev.forensics.record.memory;
