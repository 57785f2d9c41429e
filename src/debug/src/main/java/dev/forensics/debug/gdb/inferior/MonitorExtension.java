package dev.forensics.debug.gdb.inferior;

import dev.forensics.debug.travel.ProgramState;
import java.util.List;
import java.util.Optional;

/** More commands for gdb's {@code monitor}, from those who know more than this module. */
public interface MonitorExtension {
    /** A line for each command, in the columns of the others. */
    String help();

    /** The lines to show, which are yet to be escaped. Empty if the command is not one of these. */
    Optional<List<String>> execute(List<String> words, ProgramState state, int tid);

    /** Moves the timeline to a moment that is named in a form of its own. False for any other form. */
    boolean seek(String moment);
}
