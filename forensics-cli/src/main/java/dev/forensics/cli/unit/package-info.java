/**
 * The drop-in by which a systemd service is recorded from its first instruction.
 *
 * <p>systemd cannot put a program in front of a unit's command, so the drop-in has a copy of that command. A generator
 * keeps the copy true: at each reload it compares the unit's files with a checksum, and overrides a stale drop-in with
 * a new one, or else with an empty one. Only files are read, so all of this works without a running systemd.
 */
package dev.forensics.cli.unit;
