package dev.forensics.cli;

import dev.forensics.cli.files.OutputFile;
import dev.forensics.cli.files.ProgramCopy;
import dev.forensics.cli.output.Progress;
import dev.forensics.cli.output.Terminal;
import dev.forensics.cli.output.Words;
import dev.forensics.debug.corefile.TimelineCore;
import dev.forensics.debug.travel.Moment;
import dev.forensics.debug.travel.ObservedRemarks;
import dev.forensics.debug.travel.Timeline;
import dev.forensics.linux.ForensicsException;
import dev.forensics.trace.incident.IncidentFile;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
        name = "core",
        header = "Write an ELF core file of any moment in the window.",
        description = "The core holds all of the process's memory, code included. Any gdb opens it."
                + " In an observed stretch, it is of the nearest checkpoint.")
final class CoreCommand implements Callable<Integer> {
    @Option(
            names = {"-o", "--output"},
            required = true,
            paramLabel = "FILE",
            description = "The core file to write.")
    Path output = Path.of("");

    @Option(
            names = "--at",
            paramLabel = "MOMENT",
            description = "Just before this event; or a time such as 12.5s; or checkpoint:N; or crash, the default.")
    String at = "crash";

    @Option(names = "--pid", paramLabel = "PID", description = "This process, not the one that crashed.")
    int pid;

    @Option(
            names = "--sysroot",
            paramLabel = "DIR",
            description = "Also copy the recorded program and its libraries into this new directory.")
    @Nullable
    Path sysroot;

    @Mixin
    IncidentArgument incident;

    @Override
    public Integer call() throws IOException {
        OutputFile.requireOtherThan(output, incident.source());
        OutputFile.requireWritable(output);
        if (sysroot != null && Files.exists(sysroot)) {
            throw new ForensicsException(sysroot + " exists; give --sysroot the name of a new directory");
        }
        Moment moment = Moment.parse(at);
        try (IncidentFile file = incident.open();
                Timeline timeline = Timeline.open(file, pid)) {
            try (Progress progress = new Progress(true)) {
                progress.show("replaying");
                moment.seek(timeline);
                progress.show("writing the core");
                OutputFile.write(output, channel -> TimelineCore.write(timeline, channel));
            }
            new ObservedRemarks(timeline).afterSeek(moment).forEach(Terminal::say);
            String program = sysroot == null ? Words.quoted(timeline.executable()) : copyFiles(file, timeline, sysroot);
            Terminal.say("wrote " + output + "; open it with: gdb " + program + " " + Words.quoted(output.toString()));
        }
        return 0;
    }

    /** Returns the arguments with which gdb finds them. */
    private static String copyFiles(IncidentFile file, Timeline timeline, Path directory) {
        return "-iex " + Words.quoted("set sysroot " + directory) + " "
                + ProgramCopy.write(file, timeline, directory)
                        .map(program -> Words.quoted(program.toString()))
                        .orElse("--core");
    }
}
