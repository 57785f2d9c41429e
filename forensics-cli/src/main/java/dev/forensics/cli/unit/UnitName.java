package dev.forensics.cli.unit;

import dev.forensics.linux.ForensicsException;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A service's name. {@code instance} is null for a plain unit, and empty for a template. */
public record UnitName(String prefix, @Nullable String instance) {
    private static final String SUFFIX = ".service";
    private static final String PART = "[A-Za-z0-9:_.\\\\-]";
    private static final int LONGEST = 255;

    /** As for systemctl, the type may be left out. */
    public static UnitName parse(String text) {
        if (text.matches(".*\\.(socket|timer|target|scope|slice|path|mount|automount|swap|device)")) {
            throw new ForensicsException(text + " is no service; name the .service that has the command");
        }
        String full = text.endsWith(SUFFIX) ? text : text + SUFFIX;
        if (!isService(full)) {
            throw new ForensicsException("expected the name of a unit, such as redis-server.service, not " + text);
        }
        String stem = full.substring(0, full.length() - SUFFIX.length());
        int at = stem.indexOf('@');
        return at < 0 ? new UnitName(stem, null) : new UnitName(stem.substring(0, at), stem.substring(at + 1));
    }

    static boolean isService(String fileName) {
        return fileName.length() <= LONGEST && fileName.matches(PART + "+(@(" + PART + "|@)*)?\\.service");
    }

    boolean isTemplate() {
        return instance != null && instance.isEmpty();
    }

    boolean isInstance() {
        return instance != null && !instance.isEmpty();
    }

    UnitName template() {
        return instance == null ? this : new UnitName(prefix, "");
    }

    /** What the name of a file stands for, when it is reached as this unit. */
    UnitName as(UnitName file) {
        return file.isTemplate() && instance != null ? new UnitName(file.prefix, instance) : file;
    }

    /** The names whose drop-ins apply, with the one first that overrides the others. */
    List<UnitName> dropInNames() {
        List<String> prefixes = new ArrayList<>(List.of(prefix));
        for (int dash = prefix.length() - 1; (dash = prefix.lastIndexOf('-', dash - 1)) > 0; ) {
            prefixes.add(prefix.substring(0, dash + 1));
        }
        List<UnitName> names = new ArrayList<>(List.of(this, template()));
        List<String> shorter = prefixes.subList(1, prefixes.size());
        shorter.forEach(part -> names.add(new UnitName(part, null)));
        if (isInstance()) {
            shorter.forEach(part -> names.addAll(List.of(new UnitName(part, instance), new UnitName(part, ""))));
        }
        return names.stream().distinct().toList();
    }

    /** As a pattern of the shell. A template's matches its instances too. */
    String pattern() {
        return (isTemplate() ? prefix + "@*" + SUFFIX : toString()).replace('\\', '?');
    }

    @Override
    public String toString() {
        return prefix + (instance == null ? "" : "@" + instance) + SUFFIX;
    }
}
