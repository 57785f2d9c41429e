package dev.forensics.tests.gdb;

import dev.forensics.tests.support.Programs;
import dev.forensics.tests.support.Recorded;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/** Records a test program from a copy that is deleted afterwards, so that only the incident has it. */
final class Fixtures {
    private Fixtures() {}

    record Run(Path incident, String stdout) {}

    static Run record(Path directory, String program) throws IOException {
        return record(directory, program, "program");
    }

    static Run record(Path directory, String program, String copyName) throws IOException {
        Path copy =
                Files.copy(Programs.build(program), Recorded.workIn(directory).resolve(copyName));
        Programs.provideLibraries(program, Recorded.workIn(directory));
        try (Recorded recorded = new Recorded(directory, Recorded.whole(), List.of(copy.toString()), "MIDPOINT=1")) {
            recorded.awaitEnd();
            recorded.seal();
            Files.delete(copy);
            return new Run(recorded.incident(), recorded.stdout());
        }
    }
}
