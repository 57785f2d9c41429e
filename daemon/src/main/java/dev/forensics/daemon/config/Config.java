package dev.forensics.daemon.config;

import dev.forensics.linux.log.LogLevels;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * The whole configuration, with every default filled in.
 *
 * @param listen null if TCP is off
 * @param defaults also for services that the file does not name
 * @param services without the entries that select containers
 */
public record Config(
        Path dataDir,
        Path socket,
        @Nullable InetSocketAddress listen,
        boolean isListenChosen,
        LogLevels log,
        Settings defaults,
        IncidentPolicy incidents,
        Map<String, ServiceConfig> services,
        ContainerPolicy containers) {
    public static final String NAME_RULE =
            "a service name has up to 64 letters, digits, dots, dashes and underscores, and begins with no dot or dash";

    private static final Pattern NAME = Pattern.compile("[A-Za-z0-9_][A-Za-z0-9._-]{0,63}");

    public static boolean isServiceName(String text) {
        return NAME.matcher(text).matches();
    }

    public static String format(InetSocketAddress address) {
        String host = address.getAddress().getHostAddress();
        return (host.contains(":") ? "[" + host + "]" : host) + ":" + address.getPort();
    }

    public ServiceConfig service(String name) {
        return services.getOrDefault(name, new ServiceConfig(null, null, defaults));
    }

    public boolean hasSamePlacesAs(Config other) {
        return dataDir.equals(other.dataDir) && socket.equals(other.socket) && Objects.equals(listen, other.listen);
    }

    public List<String> describe() {
        List<String> lines = new ArrayList<>(List.of(
                "data-dir: " + dataDir,
                "socket: " + socket,
                "listen: " + (listen == null ? "off" : format(listen)),
                "log: " + log,
                "incidents: " + incidents.describe(),
                "defaults: " + defaults.describe()));
        services.forEach((name, service) -> lines.add("service " + name + ": "
                + (service.selector() == null
                        ? "by run or attach"
                        : service.selector().describe())
                + (service.user() == null ? "" : ", uid " + service.user())
                + (service.settings().equals(defaults)
                        ? ""
                        : ", " + service.settings().describe())));
        lines.addAll(containers.describe());
        return lines;
    }
}
