package dev.forensics.cli;

import dev.forensics.cli.output.CommandLog;
import dev.forensics.cli.output.Terminal;
import dev.forensics.linux.ForensicsException;
import dev.forensics.linux.Units;
import dev.forensics.linux.log.Log;
import dev.forensics.linux.sys.Kernel;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import org.slf4j.Logger;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.IVersionProvider;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.ScopeType;
import picocli.CommandLine.UnmatchedArgumentException;

/** The {@code forensics} command: finds the subcommand, and turns every failure into one line and exit code 2. */
@Command(
        name = "forensics",
        description = "Records Linux programs, and replays them instruction for instruction.",
        synopsisSubcommandLabel = "COMMAND",
        versionProvider = CliMain.Version.class,
        footer = "%nStart with 'forensics demo'. 'forensics COMMAND --help' explains a command.")
public final class CliMain {
    private static final Logger LOG = Log.of(CliMain.class);

    /** The command could not do its work: bad usage, a damaged file, a missing feature. */
    public static final int FAILED = 2;

    /** In the order of the help. */
    private static final List<Class<?>> COMMANDS = List.of(
            DemoCommand.class,
            RecordCommand.class,
            RecoverCommand.class,
            ReplayCommand.class,
            ReportCommand.class,
            ExceptionsCommand.class,
            ProbeCommand.class,
            EventsCommand.class,
            CoreCommand.class,
            InfoCommand.class,
            VerifyCommand.class,
            TrimCommand.class,
            DoctorCommand.class,
            RunCommand.class,
            EnableCommand.class,
            DisableCommand.class,
            AttachCommand.class,
            DetachCommand.class,
            SnapshotCommand.class,
            StatusCommand.class,
            ListCommand.class,
            ExportCommand.class,
            PinCommand.class,
            DeleteCommand.class);

    @Option(
            names = {"-h", "--help"},
            usageHelp = true,
            scope = ScopeType.INHERIT,
            description = "Show this help.")
    boolean help;

    @Option(
            names = {"-V", "--version"},
            versionHelp = true,
            description = "Show the version.")
    boolean version;

    static final class Version implements IVersionProvider {
        @Override
        public String[] getVersion() {
            String version = CliMain.class.getPackage().getImplementationVersion();
            return new String[] {"forensics " + Objects.requireNonNullElse(version, "(unpackaged)")};
        }
    }

    private CliMain() {}

    public static void main(String[] arguments) {
        Thread.setDefaultUncaughtExceptionHandler((thread, failure) -> fail(failure));
        int status;
        try {
            CommandLog.startIfWanted();
            logSetup(arguments);
            status = execute(arguments);
        } catch (RuntimeException | Error failure) {
            status = fail(failure);
        }
        LOG.debug("exiting with status {}", status);
        System.exit(status);
    }

    /** Only the command's name: the arguments of a recorded program may hold secrets, and a log is sent to others. */
    private static void logSetup(String[] arguments) {
        if (LOG.isDebugEnabled()) {
            LOG.debug(
                    "{}, command {}, uid {}, Linux {}, Java {}",
                    new Version().getVersion()[0],
                    arguments.length == 0 ? "none" : arguments[0],
                    Kernel.call(Kernel.Call.GETEUID),
                    System.getProperty("os.version"),
                    Runtime.version());
        }
    }

    private static int execute(String[] arguments) {
        if (arguments.length == 0) {
            commandLine("").usage(System.err);
            return FAILED;
        }
        if (arguments[0].equals("help")) {
            return execute(arguments.length > 1 ? new String[] {arguments[1], "--help"} : new String[] {"--help"});
        }
        return commandLine(arguments[0]).execute(arguments);
    }

    /** Building a command's model takes time, so the others are left out when {@code wanted} names one. */
    public static CommandLine commandLine(String wanted) {
        CommandLine line = new CommandLine(new CliMain());
        List<Class<?>> named = COMMANDS.stream()
                .filter(command -> command.getAnnotation(Command.class).name().equals(wanted))
                .toList();
        (named.isEmpty() ? COMMANDS : named).forEach(line::addSubcommand);
        for (CommandLine command : line.getSubcommands().values()) {
            command.getCommandSpec().usageMessage().sortOptions(false).sortSynopsis(false);
            command.setStopAtPositional(command.getCommandName().equals("record"));
        }
        return line.setExpandAtFiles(false)
                .setUsageHelpWidth(100)
                .setUsageHelpLongOptionsMaxWidth(30)
                .registerConverter(Duration.class, text -> Converters.convert(Units::parseDuration, text))
                .registerConverter(Path.class, Converters::path)
                .setParameterExceptionHandler((problem, arguments) -> refuse(problem))
                .setExecutionExceptionHandler((failure, command, parsed) -> fail(failure));
    }

    private static int refuse(ParameterException problem) {
        String text = String.valueOf(problem.getMessage());
        CommandSpec command = problem.getCommandLine().getCommandSpec();
        if (problem instanceof UnmatchedArgumentException unmatched) {
            if (command.parent() == null && !unmatched.isUnknownOption()) {
                text = "Unknown command: '" + unmatched.getUnmatched().get(0) + "'";
            }
            if (!unmatched.getSuggestions().isEmpty()) {
                text += " (did you mean " + unmatched.getSuggestions().get(0) + "?)";
            }
        }
        Terminal.say(text + ". See '" + command.qualifiedName() + " --help'.");
        return FAILED;
    }

    private static int fail(Throwable failure) {
        if (isEnding()) {
            // After Ctrl-C, the clean-up pulls files and processes from under the command. That is no news.
            return FAILED;
        }
        Terminal.say(describe(failure));
        LOG.error("the command failed: {}", describe(failure), failure);
        if ("1".equals(System.getenv("FORENSICS_DEBUG"))) {
            failure.printStackTrace(System.err);
        }
        return FAILED;
    }

    private static boolean isEnding() {
        try {
            Runtime.getRuntime().removeShutdownHook(Thread.currentThread());
            return false;
        } catch (IllegalStateException shuttingDown) {
            return true;
        }
    }

    private static String describe(Throwable failure) {
        for (Throwable cause = failure; cause != null; cause = cause.getCause()) {
            if (cause instanceof ForensicsException) {
                return String.valueOf(cause.getMessage());
            } else if (cause instanceof OutOfMemoryError) {
                return "out of memory; give the JVM more, as in FORENSICS_JAVA_OPTS=-Xmx4g";
            } else if (cause instanceof InvalidPathException path) {
                return "cannot use the name " + path.getInput() + "; use a name in UTF-8";
            }
        }
        return "internal error: " + failure + ". Run again with FORENSICS_DEBUG=1 for the stack trace.";
    }
}
