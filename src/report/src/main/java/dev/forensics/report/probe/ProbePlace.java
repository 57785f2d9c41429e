package dev.forensics.report.probe;

import dev.forensics.linux.ForensicsException;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Where a probe stands, as people name it. */
public sealed interface ProbePlace {
    /** Any end of a source file's path, or empty for all files. */
    String file();

    record Function(String file, String name) implements ProbePlace {}

    record Line(String file, int line) implements ProbePlace {}

    record Address(long pc) implements ProbePlace {
        @Override
        public String file() {
            return "";
        }
    }

    static ProbePlace parse(String written) {
        String text = written.strip().replaceFirst("^(\\./)+", "");
        Matcher line = Pattern.compile("(.+):([1-9]\\d{0,8})").matcher(text);
        Matcher inFile = Pattern.compile("([^:]+):([^:].*)").matcher(text);
        Matcher address = Pattern.compile("\\*?0x(\\p{XDigit}{1,15})").matcher(text);
        if (line.matches()) {
            return new Line(line.group(1), Integer.parseInt(line.group(2)));
        } else if (address.matches()) {
            return new Address(Long.parseLong(address.group(1), 16));
        } else if (text.isEmpty() || text.matches("(?s)[\\d*].*|.*:-?\\d*|.*\\p{Cntrl}.*")) {
            throw new ForensicsException("'" + written
                    + "' is no place; give a function, FILE:LINE, FILE:FUNCTION or an address such as 0x401136");
        }
        return inFile.matches() ? new Function(inFile.group(1), inFile.group(2)) : new Function("", text);
    }

    default boolean mayBeIn(String path) {
        return file().isEmpty() || ("/" + path).endsWith("/" + file()) || file().endsWith("/" + path);
    }

    /** Watching an interpreter slows its replay, so that is left out where it cannot help. */
    default boolean mayBePython() {
        return !(this instanceof Address) && !file().matches(".*\\.(c|cc|cpp|cxx|h|hh|hpp|rs|go|S)");
    }
}
