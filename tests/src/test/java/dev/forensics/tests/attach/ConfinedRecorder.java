package dev.forensics.tests.attach;

import dev.forensics.linux.ForensicsException;
import java.io.IOException;
import java.nio.file.Path;

/** Runs in a JVM of its own, attaches to two programs, and prints how that went. */
final class ConfinedRecorder {
    private ConfinedRecorder() {}

    public static void main(String[] arguments) throws IOException {
        String steady = Target.fixture("steady");
        System.out.println("same filter: " + attachTo(steady));
        System.out.println("further filter: " + attachTo(Target.fixture("filtered"), "mdwe", "--", steady));
    }

    private static String attachTo(String... command) throws IOException {
        Path directory = Path.of("").toAbsolutePath();
        try (Target target = new Target(directory, command)) {
            target.nextLine();
            try {
                AttachTest.recordAndReplay(directory, target, target.pidOf("steady"), "wfw");
                return "faithful";
            } catch (ForensicsException refusal) {
                target.work();
                return String.valueOf(refusal.getMessage());
            }
        }
    }
}
