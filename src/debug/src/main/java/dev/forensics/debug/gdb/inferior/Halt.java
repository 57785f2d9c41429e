package dev.forensics.debug.gdb.inferior;

import dev.forensics.debug.travel.TravelStop;

/** Why the target has stopped, and the thread that a debugger should show. */
public record Halt(TravelStop stop, int tid) {}
