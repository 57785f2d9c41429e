package dev.forensics.cli;

import dev.forensics.cli.files.Scratch;
import dev.forensics.cli.output.Terminal;
import dev.forensics.cli.recording.RingScratch;
import java.util.List;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;

@Command(
        name = "recover",
        header = "Seal what a killed record left on disk.",
        description = "Looks under TMPDIR, and writes each incident where its record would have.")
final class RecoverCommand implements Callable<Integer> {
    @Override
    public Integer call() {
        List<RingScratch> rings = RingScratch.abandoned();
        if (rings.isEmpty()) {
            Terminal.say("no killed recorder has left anything in " + Scratch.parent());
        }
        boolean isDone = true;
        for (RingScratch ring : rings) {
            isDone &= ring.recover(output -> false);
        }
        return isDone ? 0 : 2;
    }
}
