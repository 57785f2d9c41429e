/**
 * All that commands print. Almost any line may quote the recorded program, so all go through {@code Terminal}, which
 * escapes them.
 */
package dev.forensics.cli.output;
