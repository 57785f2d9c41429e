package dev.forensics.cli;

import dev.forensics.linux.ForensicsException;
import java.util.ArrayList;
import java.util.List;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** Only the help of {@code run}: bin/forensics hands the command to the native launcher, before any JVM starts. */
@Command(
        name = "run",
        header = "Become a command, recorded by the daemon from its first instruction.",
        description = "CMD keeps this pid, and no JVM starts. With no daemon, it warns and runs CMD unrecorded.",
        showEndOfOptionsDelimiterInUsageHelp = true)
final class RunCommand implements Runnable {
    @Option(names = "--service", required = true, paramLabel = "NAME", description = "The name to record it under.")
    String service = "";

    @Mixin
    SocketOption socket;

    @Parameters(arity = "1..*", paramLabel = "CMD", description = "The command and its arguments.")
    List<String> words = new ArrayList<>();

    @Override
    public void run() {
        throw new ForensicsException(
                "run must be the first argument of the forensics script: forensics run --service NAME -- CMD...");
    }
}
