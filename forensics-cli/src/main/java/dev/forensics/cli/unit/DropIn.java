package dev.forensics.cli.unit;

import dev.forensics.linux.ForensicsException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.NavigableMap;
import java.util.Objects;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * What was asked of the command, from which a drop-in's text follows. The drop-in says it too, in a section that
 * systemd ignores.
 *
 * @param enabled the unit that was named, which for an instance may be its template
 * @param service null to leave the name to the daemon's configuration, or else to the unit's
 */
public record DropIn(
        UnitName enabled,
        @Nullable String service,
        @Nullable Path socket) {
    /** It must come after the unit's other drop-ins. */
    static final String FILE_NAME = "zz-forensics.conf";

    private static final Path SYSTEM_SOCKET = Path.of("/run/forensics/control.sock");
    private static final String COMMAND = "Service.ExecStart";
    private static final String DAEMON = "forensicsd.service";

    public DropIn {
        if (service != null && !service.matches("[A-Za-z0-9_][A-Za-z0-9._-]{0,63}")) {
            throw new ForensicsException("a service name has up to 64 letters, digits, dots, dashes and underscores,"
                    + " and begins with no dot or dash");
        }
    }

    static DropIn read(Path file) {
        UnitSettings saved = new UnitSettings(List.of(file));
        String service = saved.last("X-Forensics.Service");
        byte[] socket = saved.last("X-Forensics.Socket").getBytes(StandardCharsets.ISO_8859_1);
        if (!saved.mentions("X-Forensics.Enabled")) {
            throw new ForensicsException(file + " was not written by `forensics enable`; move it away");
        }
        return new DropIn(
                UnitName.parse(saved.last("X-Forensics.Enabled")),
                service.isEmpty() ? null : service,
                socket.length == 0 ? null : Path.of(new String(socket, StandardCharsets.UTF_8)));
    }

    /** The files that the text depends on, as patterns within each directory of units. */
    static String sources(UnitFiles files, UnitName unit) {
        return files.names(unit).stream()
                .flatMap(name -> name.dropInNames().stream())
                .map(name -> name.pattern() + " " + name.pattern() + ".d/*.conf")
                .distinct()
                .collect(Collectors.joining(" ", "", " service.d/*.conf"));
    }

    String header(String sources, String checksum) {
        return "# Written by `forensics enable`, and removed by `forensics disable`. Change the command in the unit's other\n"
                + "# files: each `systemctl daemon-reload` brings this copy up to date, under /run/systemd/generator.early.\n"
                + "[X-Forensics]\nEnabled=" + enabled + "\n"
                + (service == null ? "" : "Service=" + service + "\n")
                + (socket == null ? "" : "Socket=" + UnitSettings.asBytes(socket.toString()) + "\n")
                + "Sources=" + sources + "\nChecksum=" + checksum + "\n";
    }

    /** The part that systemd reads. It throws why the unit cannot be started by the launcher. */
    String body(UnitFiles files, UnitName unit, Path launcher) {
        if (unit.toString().equals(DAEMON)) {
            throw new ForensicsException("the daemon cannot record itself");
        }
        UnitSettings settings = settingsOf(files, unit);
        List<StartCommand> commands = settings.all(COMMAND).stream()
                .flatMap(value -> StartCommand.parse(value).stream())
                .toList();
        if (commands.isEmpty()) {
            throw new ForensicsException("it has no ExecStart=");
        }
        UnitSandbox sandbox = new UnitSandbox(settings, files.root());
        sandbox.requireRoomFor(launcher, Objects.requireNonNullElse(socket, SYSTEM_SOCKET));
        List<String> lines = new ArrayList<>();
        // A unit of the early boot may itself come before the daemon.
        if (!settings.isOff("Unit.DefaultDependencies")) {
            lines.addAll(List.of("", "[Unit]", "After=" + DAEMON));
        }
        lines.addAll(List.of("", "[Service]", "ExecStart="));
        commands.forEach(command -> lines.add("ExecStart=" + command.behind(launcher.toString(), options(settings))));
        if (settings.last("Service.SyslogIdentifier").isEmpty()) {
            // The journal would name the launcher.
            lines.add("SyslogIdentifier=" + commands.get(0).programName());
        }
        if (sandbox.restrictsExecutables()) {
            lines.add("ExecPaths=" + StartCommand.quoted(launcher.toString()));
        }
        return String.join("\n", lines) + "\n";
    }

    private List<String> options(UnitSettings settings) {
        List<String> options =
                new ArrayList<>(service == null ? List.of("--unit", "%N") : List.of("--service", service));
        if (socket != null) {
            options.addAll(List.of("--socket", StartCommand.quoted(socket.toString())));
        }
        List<String> search = settings.all("Service.ExecSearchPath");
        if (!search.isEmpty()) {
            options.addAll(List.of("--search", '"' + String.join(":", search) + '"'));
        }
        return options;
    }

    private static UnitSettings settingsOf(UnitFiles files, UnitName unit) {
        if (files.entry(unit, UnitFiles.GENERATED).isPresent()) {
            throw new ForensicsException("it is transient or generated, so it has no file that lasts");
        }
        Path own = files.follow(files.entry(unit, UnitFiles.DIRECTORIES)
                .orElseThrow(() -> new ForensicsException("there is no such unit")));
        if (!Files.isRegularFile(own) || own.toFile().length() == 0) {
            throw new ForensicsException("it is masked, or its file is missing");
        }
        List<UnitName> names = files.names(unit);
        NavigableMap<String, Path> dropIns = files.dropIns(names, UnitFiles.DIRECTORIES);
        NavigableMap<String, Path> generated = files.dropIns(names, UnitFiles.GENERATED);
        dropIns.remove(FILE_NAME);
        generated.remove(FILE_NAME);
        List<Path> outOfReach =
                new ArrayList<>(dropIns.tailMap(FILE_NAME, false).values());
        outOfReach.addAll(generated.values());
        for (Path file : outOfReach) {
            if (new UnitSettings(List.of(file)).mentions(COMMAND)) {
                throw new ForensicsException(file + " sets ExecStart=, and is generated or sorts after " + FILE_NAME);
            }
        }
        generated.forEach(dropIns::putIfAbsent);
        List<Path> all = new ArrayList<>(List.of(own));
        all.addAll(dropIns.values());
        return new UnitSettings(all);
    }
}
