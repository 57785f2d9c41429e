package dev.forensics.cli.report;

import dev.forensics.cli.output.Words;

/** The shell command that opens gdb at a moment. */
public record GdbCommand(String incident, int pid) {
    /** The moment goes last. */
    String prefix() {
        return prefix(pid);
    }

    /** For another process of the incident. */
    String prefix(int process) {
        String name = incident.startsWith("-") ? "./" + incident : incident;
        return "forensics replay " + Words.quoted(name) + " --gdb --pid " + process + " --at ";
    }
}
