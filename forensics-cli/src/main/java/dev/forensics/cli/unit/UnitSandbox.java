package dev.forensics.cli.unit;

import dev.forensics.linux.ForensicsException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermission;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;

/** The launcher runs inside the unit's sandbox. Where it could not, the service would not start, so that is refused. */
record UnitSandbox(UnitSettings settings, Path root) {
    private static final List<String> OTHER_ROOTS = List.of("RootDirectory", "RootImage");
    private static final List<String> LABELS = List.of("AppArmorProfile", "SELinuxContext", "SmackProcessLabel");

    /** The launcher's calls that systemd does not always allow, each with its group. */
    private static final Map<String, String> CALLS = new TreeMap<>(Map.of(
            "socket", "@network-io",
            "connect", "@network-io",
            "setsockopt", "@network-io",
            "getsockopt", "@network-io",
            "sendto", "@network-io",
            "recvfrom", "@network-io",
            "prctl", "@process",
            "readlink", "@file-system",
            "newfstatat", "@file-system",
            "write", "@basic-io"));

    void requireRoomFor(Path launcher, Path socket) {
        OTHER_ROOTS.forEach(key -> refuseIf(isSet(key), "it has another root directory, by " + key + "="));
        LABELS.forEach(key -> refuseIf(isSet(key), "its " + key + "= would apply to the launcher"));
        refuseIf(enforcesSeLinux(), "SELinux would choose its domain by the launcher");
        requireVisible(launcher);
        requireVisible(socket);
        refuseIf(
                (isSet("User") || settings.isOn("Service.DynamicUser")) && !isExecutableByAll(launcher),
                "its user may not execute " + launcher);
        refuseIf(!allows("RestrictAddressFamilies", Set.of("AF_UNIX")), "its RestrictAddressFamilies= forbids AF_UNIX");
        CALLS.forEach((call, group) -> refuseIf(
                !allows("SystemCallFilter", Set.of(call, group, "@system-service", "@known")),
                "its SystemCallFilter= forbids " + call));
    }

    boolean restrictsExecutables() {
        return isSet("NoExecPaths");
    }

    private boolean isSet(String key) {
        return !settings.all("Service." + key).isEmpty();
    }

    private static void refuseIf(boolean condition, String reason) {
        if (condition) {
            throw new ForensicsException(reason);
        }
    }

    private boolean enforcesSeLinux() {
        try {
            return Files.readString(root.resolve("sys/fs/selinux/enforce")).startsWith("1");
        } catch (IOException absent) {
            return false;
        }
    }

    private void requireVisible(Path file) {
        for (String key : List.of(
                "InaccessiblePaths",
                "InaccessibleDirectories",
                "TemporaryFileSystem",
                "ProtectHome",
                "PrivateTmp",
                "DynamicUser")) {
            refuseIf(hiddenBy(key).stream().anyMatch(file::startsWith), "its " + key + "= hides " + file);
        }
    }

    private List<String> hiddenBy(String key) {
        String setting = "Service." + key;
        return switch (key) {
            case "ProtectHome" ->
                settings.isOn(setting) && !settings.last(setting).equals("read-only")
                        ? List.of("/home", "/root", "/run/user")
                        : List.of();
            case "PrivateTmp", "DynamicUser" -> settings.isOn(setting) ? List.of("/tmp", "/var/tmp") : List.of();
            default ->
                settings.all(setting).stream()
                        .flatMap(value -> UnitSettings.words(value).stream())
                        .map(word -> word.replaceAll("[\"']", "").replaceAll("^[-+]+|:.*", ""))
                        .toList();
        };
    }

    private boolean isExecutableByAll(Path launcher) {
        Path reached = root;
        try {
            for (Path part : launcher) {
                reached = reached.resolve(part);
                if (!Files.getPosixFilePermissions(reached).contains(PosixFilePermission.OTHERS_EXECUTE)) {
                    return false;
                }
            }
            return true;
        } catch (IOException missing) {
            return false;
        }
    }

    /** The first assignment makes an allow list, or with a ~ a deny list. Later ones add to it and take from it. */
    private boolean allows(String key, Set<String> names) {
        List<String> values = settings.all("Service." + key);
        boolean isAllowed = values.isEmpty() || values.get(0).startsWith("~");
        for (String value : values) {
            List<String> listed = new ArrayList<>(UnitSettings.words(value.replaceFirst("^~", "")));
            listed.replaceAll(word -> word.replaceAll("[\"']|:.*", ""));
            if (listed.stream().anyMatch(names::contains)) {
                isAllowed = !value.startsWith("~");
            } else if (value.equals("none")) {
                isAllowed = false;
            }
        }
        return isAllowed;
    }
}
