package dev.forensics.cli.unit;

import dev.forensics.linux.ForensicsException;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** One command of ExecStart=. Its words keep their quotes, specifiers and variables, which stay systemd's to expand. */
record StartCommand(String prefixes, String program, List<String> arguments) {
    /** The prefixes may be inside the quotes. */
    private static final Pattern FIRST_WORD = Pattern.compile("([\"']?)([-@:+!|]*)(.*)", Pattern.DOTALL);

    static List<StartCommand> parse(String value) {
        List<StartCommand> commands = new ArrayList<>();
        List<String> words = UnitSettings.words(value);
        for (int start = 0, end = 0; end <= words.size(); end++) {
            if (end < words.size() && !words.get(end).equals(";")) {
                continue;
            }
            Matcher first = FIRST_WORD.matcher(start < end ? words.get(start) : "");
            if (start < end && first.matches()) {
                commands.add(new StartCommand(
                        first.group(2), first.group(1) + first.group(3), words.subList(start + 1, end)));
            }
            start = end + 1;
        }
        return commands;
    }

    String programName() {
        return program.substring(program.lastIndexOf('/') + 1).replaceAll("[\"']", "");
    }

    /** The same command, started by the launcher. It takes over the one prefix that is about the program itself. */
    String behind(String launcher, List<String> options) {
        if (prefixes.contains("|")) {
            throw new ForensicsException("its command is run by a shell, with the prefix |");
        } else if (program.contains("$")) {
            throw new ForensicsException("its program's path has a $, which systemd would expand in an argument");
        } else if (programName().equals("forensics-launch")
                || (programName().equals("forensics") && arguments.indexOf("run") == 0)) {
            throw new ForensicsException("it is started by `forensics run` already");
        }
        List<String> words = new ArrayList<>(List.of(quoted(prefixes.replace("@", "") + launcher), "unit"));
        words.addAll(options);
        if (prefixes.contains("@")) {
            words.add("--with-argv0");
        }
        words.addAll(List.of("--", program));
        words.addAll(arguments);
        return String.join(" ", words);
    }

    /** A path of ours as one word. */
    static String quoted(String path) {
        if (path.chars().anyMatch(letter -> letter < ' ' || "\"'\\$".indexOf(letter) >= 0)) {
            throw new ForensicsException("a unit file cannot name " + path + ", with its quote, backslash or $");
        }
        String word = UnitSettings.asBytes(path).replace("%", "%%");
        return word.contains(" ") ? '"' + word + '"' : word;
    }
}
