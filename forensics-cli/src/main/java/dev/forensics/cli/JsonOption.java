package dev.forensics.cli;

import dev.forensics.cli.output.JsonOutput;
import picocli.CommandLine.Option;

/** {@code --json}, for every command that reports. */
public final class JsonOption {
    @Option(names = "--json", description = "Print JSON, and nothing else, on stdout.")
    boolean isSet;

    public boolean isSet() {
        return isSet;
    }

    /** Prints the value as JSON, or else lets {@code asText} print it. */
    public void print(Object value, Runnable asText) {
        if (isSet) {
            JsonOutput.print(value);
        } else {
            asText.run();
        }
    }
}
