package dev.forensics.daemon;

import dev.forensics.daemon.config.Config;
import dev.forensics.daemon.config.ConfigReader;
import dev.forensics.linux.ForensicsException;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The command line of forensicsd. */
record DaemonArguments(Action action, @Nullable Path file) {
    static final String USAGE = """
            Usage: forensicsd [--config FILE] [--check-config]
            Records services all the time, and seals an incident when one crashes.

              -c, --config FILE   the YAML configuration; without it, the defaults apply
                  --check-config  check the configuration, print what it means, and exit
              -h, --help          print this and exit
              -V, --version       print the version and exit

            SIGHUP reloads the configuration. SIGTERM detaches from every service and exits.
            """;

    enum Action {
        RUN,
        CHECK,
        HELP,
        VERSION
    }

    static DaemonArguments parse(List<String> words) {
        Action action = Action.RUN;
        Path file = null;
        Deque<String> rest = new ArrayDeque<>(words);
        while (!rest.isEmpty()) {
            String word = rest.remove();
            if (word.equals("--help") || word.equals("-h")) {
                return new DaemonArguments(Action.HELP, null);
            } else if (word.equals("--version") || word.equals("-V")) {
                return new DaemonArguments(Action.VERSION, null);
            } else if (word.equals("--check-config")) {
                action = Action.CHECK;
            } else if (word.equals("--config") || word.equals("-c")) {
                file = path(rest.isEmpty() ? "" : rest.remove());
            } else if (word.startsWith("--config=")) {
                file = path(word.substring("--config=".length()));
            } else if (action == Action.CHECK && file == null && !word.startsWith("-")) {
                file = path(word);
            } else {
                throw new ForensicsException(
                        "unknown argument " + word + ". Use: forensicsd [--config FILE] [--check-config]");
            }
        }
        return new DaemonArguments(action, file);
    }

    private static Path path(String word) {
        if (word.isEmpty()) {
            throw new ForensicsException("--config needs the name of a file.");
        }
        try {
            return Path.of(word);
        } catch (InvalidPathException e) {
            throw new ForensicsException("cannot name the file " + word + " in this locale. Set LANG=C.UTF-8.", e);
        }
    }

    Config readConfig() {
        return file == null ? ConfigReader.defaults() : ConfigReader.read(file);
    }
}
