/**
 * forensicsd: start, reload and stop. {@code config} says what to record, {@code selector} finds the processes, {@code
 * service} records them, and {@code incident} keeps what comes of it. {@code control} and {@code metrics} face
 * outwards, and all stand on {@code host}.
 */
package dev.forensics.daemon;
