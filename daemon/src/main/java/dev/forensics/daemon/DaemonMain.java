package dev.forensics.daemon;

import dev.forensics.daemon.config.Config;
import dev.forensics.daemon.control.SocketFile;
import dev.forensics.daemon.host.DaemonLog;
import dev.forensics.daemon.host.DataDirectory;
import dev.forensics.daemon.host.Failures;
import dev.forensics.daemon.host.Posix;
import dev.forensics.linux.ForensicsException;
import dev.forensics.linux.SafeText;
import dev.forensics.linux.log.Log;
import io.quarkus.runtime.Quarkus;
import io.quarkus.runtime.annotations.QuarkusMain;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;

/** Everything that can be refused is checked here, before Quarkus takes its seconds to start. */
@QuarkusMain
public final class DaemonMain {
    private static final Logger LOG = Log.of(DaemonMain.class);
    private static final int EXIT_USAGE = 2;

    /** What {@link DaemonApplication} starts from. */
    record Start(DaemonArguments arguments, Config config, DataDirectory data, boolean servesTcp) {}

    private static @Nullable Start start;

    private DaemonMain() {}

    public static void main(String[] words) {
        try {
            DaemonArguments arguments = DaemonArguments.parse(List.of(words));
            switch (arguments.action()) {
                case HELP -> System.out.print(DaemonArguments.USAGE);
                case VERSION -> System.out.println("forensicsd " + Daemon.version());
                case CHECK -> check(arguments);
                case RUN -> run(arguments);
            }
        } catch (ForensicsException e) {
            fail(e);
            System.exit(EXIT_USAGE);
        }
    }

    static int fail(ForensicsException problem) {
        System.err.println("forensicsd: " + SafeText.escape(Failures.reason(problem)));
        return EXIT_USAGE;
    }

    static Start start() {
        return Objects.requireNonNull(start);
    }

    private static void check(DaemonArguments arguments) {
        Config config = arguments.readConfig();
        System.out.println(
                arguments.file() == null
                        ? "No file was given, so the defaults apply. Name one with --config FILE."
                        : SafeText.escape(arguments.file().toString()) + " is valid.");
        config.describe().forEach(line -> System.out.println(SafeText.escape(line)));
    }

    private static void run(DaemonArguments arguments) {
        Config config = arguments.readConfig();
        Log.setOutput(new DaemonLog());
        Log.setLevels(config.log());
        Thread.setDefaultUncaughtExceptionHandler((thread, failure) ->
                LOG.error("the thread {} has died: {}", thread.getName(), Failures.reason(failure), failure));
        Posix.keepNewFilesPrivate();
        DataDirectory data = DataDirectory.open(config.dataDir());
        SocketFile.prepare(config.socket());
        InetSocketAddress address = config.listen();
        boolean servesTcp = address != null && isFree(address, config.isListenChosen());
        System.setProperty("quarkus.http.host-enabled", String.valueOf(servesTcp));
        if (address != null) {
            System.setProperty("quarkus.http.host", address.getAddress().getHostAddress());
            System.setProperty("quarkus.http.port", String.valueOf(address.getPort()));
        }
        start = new Start(arguments, config, data, servesTcp);
        Quarkus.run(DaemonApplication.class);
    }

    /** Another user's daemon may have the default port, which is no reason not to record. */
    private static boolean isFree(InetSocketAddress address, boolean isRequired) {
        try (ServerSocket probe = new ServerSocket()) {
            probe.bind(address);
            return true;
        } catch (IOException e) {
            String problem = "cannot listen on " + Config.format(address) + ": " + Failures.reason(e)
                    + ". Set `listen` to another address, or to off.";
            if (isRequired) {
                throw new ForensicsException(problem, e);
            }
            LOG.warn("there are no metrics: {}", problem);
            return false;
        }
    }
}
