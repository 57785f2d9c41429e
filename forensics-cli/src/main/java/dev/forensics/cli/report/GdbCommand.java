package dev.forensics.cli.report;

import dev.forensics.cli.output.Words;

/** The shell command that opens gdb at a moment. {@code options} are empty, or begin with a space. */
public record GdbCommand(String incident, int pid, String options) {
    public GdbCommand(String incident, int pid) {
        this(incident, pid, "");
    }

    /** The moment goes last. */
    String prefix() {
        return prefix(pid);
    }

    /** For another process of the incident. */
    String prefix(int process) {
        String name = incident.startsWith("-") ? "./" + incident : incident;
        return "forensics replay " + Words.quoted(name) + options + " --gdb --pid " + process + " --at ";
    }
}
