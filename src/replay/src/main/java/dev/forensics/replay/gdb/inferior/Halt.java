package dev.forensics.replay.gdb.inferior;

import dev.forensics.replay.travel.TravelStop;

/** Why the target has stopped, and the thread that a debugger should show. */
public record Halt(TravelStop stop, int tid) {}
