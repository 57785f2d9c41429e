/** What {@code forensics record} needs around the recorder, so that the command runs as it would without. */
package dev.forensics.cli.recording;
