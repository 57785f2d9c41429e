package dev.forensics.cli.recording;

import dev.forensics.linux.ForensicsException;
import dev.forensics.record.CommandRecording;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;

/** The command to record, byte for byte as the caller gave it. Java's own strings have been through a charset. */
public final class CallersCommand {
    private static final String DESCRIPTORS = "FORENSICS_INHERITED_FDS=";
    /** The caller's own LC_ALL entry, or nothing. The script sets another for the JVM. */
    private static final String LOCALE = "FORENSICS_CALLERS_LOCALE=";

    private CallersCommand() {}

    public static CommandRecording.Command ofLastArguments(int count) {
        List<String> arguments = entries("cmdline");
        List<String> environment = new ArrayList<>();
        Map<Integer, Integer> descriptors = new HashMap<>();
        List<String> own = entries("environ");
        boolean isLocaleReplaced = own.stream().anyMatch(entry -> entry.startsWith(LOCALE));
        for (String entry : own) {
            if (entry.startsWith(DESCRIPTORS)) {
                Pattern.compile(",")
                        .splitAsStream(entry.substring(DESCRIPTORS.length()))
                        .filter(number -> !number.isEmpty())
                        .map(Integer::valueOf)
                        .forEach(number -> descriptors.put(number, number));
            } else if (entry.startsWith(LOCALE)) {
                if (!entry.equals(LOCALE)) {
                    environment.add(entry.substring(LOCALE.length()));
                }
            } else if (!entry.startsWith(SignalRelay.SOCKET_VARIABLE + "=")
                    && !(isLocaleReplaced && entry.startsWith("LC_ALL="))) {
                environment.add(entry);
            }
        }
        return new CommandRecording.Command(
                arguments.subList(arguments.size() - count, arguments.size()), environment, descriptors, null);
    }

    private static List<String> entries(String file) {
        Path path = Path.of("/proc/self", file);
        try {
            String[] entries =
                    Files.readString(path, StandardCharsets.ISO_8859_1).split("\0", -1);
            return List.of(entries).subList(0, entries.length - 1);
        } catch (IOException e) {
            throw new ForensicsException("cannot read " + path + "; recording needs /proc to be mounted", e);
        }
    }
}
