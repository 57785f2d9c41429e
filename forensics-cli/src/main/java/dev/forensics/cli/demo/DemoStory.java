package dev.forensics.cli.demo;

import dev.forensics.cli.recording.PathSearch;
import dev.forensics.linux.ForensicsException;
import dev.forensics.linux.abi.Signals;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;

/**
 * A server with a bug, and the load that finds it. The server prints its port, which the load takes as its last argument.
 *
 * @param status with which the server is meant to end
 */
public record DemoStory(String subject, String prediction, List<String> server, List<String> load, int status) {
    private static final int SIGNAL_EXIT_BASE = 128;

    public static DemoStory of(String language, Installation installation) {
        return switch (language) {
            case "c" ->
                new DemoStory(
                        "a multi-threaded session store",
                        "In a few seconds, a slow client will lose a race with the expiry thread.",
                        List.of(installation.demoProgram("server").toString()),
                        List.of(installation.demoProgram("load").toString()),
                        SIGNAL_EXIT_BASE + Signals.SIGSEGV);
            case "python" ->
                new DemoStory(
                        "a shop in Python",
                        "One of two thousand orders will raise an exception that nothing catches.",
                        python(installation, "shop.py"),
                        python(installation, "customers.py"),
                        1);
            default -> throw new ForensicsException("there is no demo in '" + language + "'; choose c or python");
        };
    }

    /** The system's own comes first, since one in PATH is often a script that picks a version. */
    private static List<String> python(Installation installation, String script) {
        Path interpreter = Optional.of(Path.of("/usr/bin/python3"))
                .filter(Files::isExecutable)
                .or(() -> PathSearch.find("python3"))
                .orElseThrow(() ->
                        new ForensicsException("this demo needs Python 3.11 to 3.13; install the python3 package"));
        return List.of(
                interpreter.toString(),
                "-IB",
                installation.demoSources().resolve(script).toString());
    }
}
